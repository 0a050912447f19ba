package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/events"
)

// WriteClaim writes a claim as Markdown, for a ticket or a mail. What came from the node is code there, so that none of it is markup.
func WriteClaim(w io.Writer, claim events.Claim) error {
	var page strings.Builder
	fmt.Fprintf(&page, "# Hardware claim for %s\n\nWritten by nodemend on %s. Times are in UTC.\n\n## Machine\n\n", code(claim.Node), minute(claim.At))
	m := claim.Machine
	for _, field := range [][2]string{
		{"Vendor", m.Vendor}, {"Product", m.Product}, {"Serial", m.Serial}, {"System UUID", m.SystemUUID}, {"Provider id", m.ProviderID},
		{"Instance type", m.InstanceType}, {"BIOS", m.BIOS}, {"Operating system", m.OS}, {"Kernel", m.Kernel}, {"GPU driver", m.GPUDriver},
	} {
		if field[1] != "" || field[0] == "Serial" {
			fmt.Fprintf(&page, "- %s: %s\n", field[0], cmp.Or(code(field[1]), "not known"))
		}
	}
	page.WriteString("\n## Devices\n\n")
	if len(claim.Devices) == 0 {
		page.WriteString("None are known. nodemend's agent lists a machine's devices, with their serials and firmware.\n")
	} else {
		page.WriteString("| Fault | Kind | Model | Address | Serial | UUID | Firmware |\n|---|---|---|---|---|---|---|\n")
	}
	for _, d := range claim.Devices {
		cells := []string{map[bool]string{true: "**yes**"}[d.Suspect]}
		for _, value := range []string{d.Kind, d.Model, d.Address, d.Serial, d.UUID, d.Firmware} {
			cells = append(cells, strings.ReplaceAll(code(value), "|", `\|`))
		}
		fmt.Fprintf(&page, "| %s |\n", strings.Join(cells, " | "))
	}
	if len(claim.Incidents) == 0 {
		page.WriteString("\n## Incidents\n\nNone are on record.\n")
	}
	for i, incident := range claim.Incidents {
		writeIncident(&page, i, claim, incident)
	}
	if len(claim.OtherFaults) > 0 {
		page.WriteString("\n## Other faults that stand now\n\n")
		writeFaults(&page, claim.OtherFaults)
	}
	_, err := io.WriteString(w, page.String())
	return err
}

func writeIncident(page *strings.Builder, i int, claim events.Claim, incident events.ClaimIncident) {
	facts := []string{"The machine is still out of service."}
	if !incident.Ended.IsZero() {
		facts[0] = "It ended on " + minute(incident.Ended) + "."
	}
	if incident.Node != claim.Node {
		facts = append(facts, "It happened on the node "+code(incident.Node)+".")
	}
	if incident.GPUDriver != "" {
		facts = append(facts, "The GPU driver was "+code(incident.GPUDriver)+".")
	}
	fmt.Fprintf(page, "\n## Incident %d of %d: %s\n\n%s\n\n", i+1, len(claim.Incidents), minute(incident.Began), strings.Join(facts, " "))
	writeFaults(page, incident.Faults)
	if len(incident.Repairs) == 0 {
		page.WriteString("\nNo repair was tried.\n")
		return
	}
	page.WriteString("\nRepairs that were tried:\n\n")
	for _, repair := range incident.Repairs {
		line := minute(repair.At) + ": " + code(repair.Action)
		if repair.Action == string(api.ActionManual) {
			line = minute(repair.At) + ": a repair or a reboot that nodemend didn't make"
		}
		if repair.Failure != "" {
			line += ", which didn't help: " + code(repair.Failure)
		}
		fmt.Fprintf(page, "- %s\n", line)
	}
}

func writeFaults(page *strings.Builder, all []events.ClaimFault) {
	for _, f := range all {
		parts := []string{minute(f.At) + ":", code(f.Name), "", ""}
		if f.Summary != "" {
			parts[2] = "(" + f.Summary + ")"
		}
		if f.Device != "" {
			parts[3] = "on " + code(f.Device)
		}
		fmt.Fprintf(page, "- %s\n  - Source: %s\n", strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "), code(f.Source))
		if f.Evidence != "" {
			fmt.Fprintf(page, "  - Evidence: %s\n", code(f.Evidence))
		}
	}
}

func minute(at time.Time) string { return at.Format("2006-01-02 15:04") }

func code(value string) string {
	if value == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(value, "`", "'") + "`"
}
