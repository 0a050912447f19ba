package rehearsal

import (
	"fmt"
	"html/template"
	"io"
)

// Okabe and Ito's colours, which stay apart for the colour-blind.
var colours = []string{"#56b4e9", "#999999", "#f0e442", "#d55e00", "#0072b2", "#009e73"}

const (
	chartMargin, barLength = 20.0, 720.0
	barPitch, legendPitch  = 76, 22
)

var chartTemplate = template.Must(template.New("chart").Parse(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {{.Height}}" width="760" height="{{.Height}}" role="img" font-family="sans-serif" font-size="13" fill="#222">
<title>Where the avoidable GPU-hours went</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="20" y="30" font-size="16" font-weight="bold">Where the avoidable GPU-hours went</text>
{{range .Boxes}}<rect x="{{printf "%.1f" .X}}" y="{{.Y}}" width="{{printf "%.1f" .Width}}" height="{{.Height}}" fill="{{.Colour}}"><title>{{.Words}}</title></rect>
{{end}}{{range .Texts}}<text x="{{printf "%.1f" .X}}" y="{{.Y}}" fill="{{or .Colour "#222"}}">{{.Words}}</text>
{{end}}</svg>
`))

type shape struct {
	X, Width      float64
	Y, Height     int
	Colour, Words string
}

// WriteChart draws each outcome's avoidable GPU-hours as a bar, in SVG.
func WriteChart(out io.Writer, outcomes []Outcome) error {
	var chart struct {
		Height       int
		Boxes, Texts []shape
	}
	most := 1.0
	for _, o := range outcomes {
		most = max(most, o.GPUHours.Avoidable)
	}
	y := 62
	for _, o := range outcomes {
		chart.Texts = append(chart.Texts, shape{X: chartMargin, Y: y, Words: o.Policy + ": " + gpuHours(o.GPUHours.Avoidable)})
		x := chartMargin
		for i, line := range avoidable {
			hours := line.of(o.GPUHours)
			box := shape{X: x, Y: y + 8, Width: barLength * hours / most, Height: 36, Colour: colours[i], Words: line.title + ": " + gpuHours(hours)}
			if chart.Boxes, x = append(chart.Boxes, box), x+box.Width; box.Width > 50 {
				chart.Texts = append(chart.Texts, shape{X: box.X + 6, Y: y + 31, Words: gpuHours(hours), Colour: map[bool]string{true: "#fff"}[i >= 3]})
			}
		}
		y += barPitch
	}
	for i, line := range avoidable {
		x, row := chartMargin+float64(i%3)*barLength/3, y+i/3*legendPitch
		chart.Boxes = append(chart.Boxes, shape{X: x, Y: row - 11, Width: 12, Height: 12, Colour: colours[i], Words: line.title})
		chart.Texts = append(chart.Texts, shape{X: x + 18, Y: row, Words: line.title})
	}
	chart.Height = y + 2*legendPitch
	if len(outcomes) > 0 && outcomes[0].GPUHours.Outages > 0 {
		words := fmt.Sprintf("Not drawn: %s GPU-hours of outages that no healer can shorten.", gpuHours(outcomes[0].GPUHours.Outages))
		chart.Texts = append(chart.Texts, shape{X: chartMargin, Y: chart.Height + 6, Words: words})
		chart.Height += legendPitch
	}
	return chartTemplate.Execute(out, chart)
}
