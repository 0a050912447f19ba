// Package terminal draws package explain's data for a person.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/text"
)

// Screen is where and how to draw.
type Screen struct {
	Out io.Writer
	// Width is where prose wraps. Zero leaves lines whole, for a pipe.
	Width int
	Color bool
	Zone  *time.Location
	Caller
}

// style is a code of the terminal's Select Graphic Rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	yellow style = "33"
	green  style = "32"
)

var attentions = map[explain.Attention]struct {
	words string
	style style
}{
	explain.NeedsPerson: {"needs a person", red},
	explain.Waiting:     {"waiting", yellow},
	explain.Working:     {"being repaired", green},
	explain.Held:        {"held by a person", yellow},
	explain.Noted:       {"not being repaired", bold},
	explain.Idle:        {"nothing to do", green},
}

func (s Screen) paint(with style, words string) string {
	if !s.Color || with == plain || strings.TrimSpace(words) == "" {
		return words
	}
	return "\x1b[" + string(with) + "m" + words + "\x1b[0m"
}

func (s Screen) line(format string, args ...any) {
	fmt.Fprintln(s.Out, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

// minProse is the narrowest column that is worth wrapping into.
const minProse = 30

// prose writes words after lead, which is indent columns wide, and wraps them under themselves.
func (s Screen) prose(lead string, indent int, words string) {
	room := max(s.Width-indent, minProse)
	current := ""
	for _, word := range s.units(words) {
		gap := " "
		for _, piece := range pieces(word) {
			if current == "" {
				gap = ""
			} else if s.Width > 0 && ansi.StringWidth(current+gap+piece) > room {
				s.line("%s%s", lead, current)
				lead, current, gap = strings.Repeat(" ", indent), "", ""
			}
			current, gap = current+gap+piece, ""
		}
	}
	s.line("%s%s", lead, current)
}

// pieces cuts a word where a line may end. Chinese and Japanese have no spaces, and may break before a character but not before its punctuation.
func pieces(word string) []string {
	var all []string
	start := 0
	for i, r := range word {
		// A unit with spaces is a command, which must stay whole.
		if i > 0 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) && !strings.Contains(word, " ") {
			all, start = append(all, word[start:i]), i
		}
	}
	return append(all, word[start:])
}

const labelWidth = 10

// field writes a label, and beside it a paragraph for each of lines that isn't empty.
func (s Screen) field(label string, lines ...string) {
	for _, line := range lines {
		if line != "" {
			s.prose(s.paint(bold, pad(label, labelWidth)), labelWidth, line)
			label = ""
		}
	}
}

// columns aligns rows. It returns each without its last cell, which the caller may wrap, and the width of that part.
func columns(rows [][]string) (leads []string, indent int) {
	leads = make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0])-1; column++ {
		widest := 0
		for _, row := range rows {
			widest = max(widest, ansi.StringWidth(row[column]))
		}
		for i, row := range rows {
			leads[i] += pad(row[column], widest+2)
		}
		indent += widest + 2
	}
	return leads, indent
}

// table writes aligned rows after margin, which replaces label from the second row on, and wraps the last column.
func (s Screen) table(label string, margin int, rows [][]string) {
	leads, indent := columns(rows)
	for i, row := range rows {
		s.prose(s.paint(bold, pad(label, margin))+leads[i], margin+indent, row[len(row)-1])
		label = ""
	}
}

// grid writes rows under their headings, and wraps nothing.
func (s Screen) grid(rows [][]string) {
	leads, _ := columns(rows)
	with := bold
	for i, row := range rows {
		s.line("%s", s.paint(with, leads[i]+row[len(row)-1]))
		with = plain
	}
}

func pad(words string, to int) string {
	return words + strings.Repeat(" ", max(to-ansi.StringWidth(words), 0))
}

// age is coarse, since nobody needs the seconds of an hour.
func age(d time.Duration) string {
	if d >= 10*time.Minute {
		d = d.Truncate(time.Minute)
	}
	return text.Duration(max(d, 0).Truncate(time.Second))
}

// clock adds the date to a time that is not today's.
func (s Screen) clock(t, now time.Time) string {
	t, now = t.In(s.Zone), now.In(s.Zone)
	if t.Format(time.DateOnly) == now.Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04")
}

// Deadline writes a coming time both ways: "15:04:05 UTC (in 3m)".
func (s Screen) Deadline(t, now time.Time) string {
	at := s.clock(t, now) + t.In(s.Zone).Format(" MST")
	if t.Before(now) {
		return at + " (" + age(now.Sub(t)) + " ago)"
	}
	return at + " (in " + age(t.Sub(now).Round(time.Second)) + ")"
}

func (s Screen) cautions(all []string) {
	for _, caution := range all {
		s.prose(s.paint(yellow, "! "), 2, caution)
	}
}

func lower[S ~string](s S) string { return strings.ToLower(string(s)) }

func capital(words string) string {
	_, size := utf8.DecodeRuneInString(words)
	return strings.ToUpper(words[:size]) + words[size:]
}
