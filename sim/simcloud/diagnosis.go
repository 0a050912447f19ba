package simcloud

import (
	"slices"
	"time"
)

const gpuMetricSet = "dms-instanceGPUdevice"

// report is a diagnosis of an ECS instance.
type report struct {
	machine *machine
	ends    time.Time
	// status is how it ends, and is empty while the guest is still at it.
	status string
	issues []string
}

func (c *Cloud) createReport(p params) outcome {
	m := c.instance(p, p.Get("ResourceId"))
	if m == nil {
		return refuse(notFound("InvalidInstanceId.NotFound", "There is no such instance."))
	}
	id, r := c.newID("dr"), &report{machine: m, ends: c.now.Add(c.options.DiagnosisTime)}
	c.reports[id] = r
	result := reply(object{"ReportId": id})
	switch diagnose := m.guest.Diagnose; {
	case !m.running():
		r.status = "Failed"
	case diagnose == nil, p.Get("MetricSetId") != gpuMetricSet: // Other metrics don't look at GPUs.
		r.status = "Finished"
	default:
		result.guest = func() {
			issues := slices.Clone(diagnose())
			defer c.enter()()
			r.status, r.issues = "Finished", issues
		}
	}
	return result
}

func (c *Cloud) describeReports(p params) outcome {
	var items []object
	for _, id := range p.list("ReportIds") {
		r := c.reports[id]
		if r == nil || c.elsewhere(p) {
			continue
		}
		status, severity, issues := "InProgress", "Unknown", []object{}
		if r.status != "" && !c.now.Before(r.ends) {
			status = r.status
		}
		if status == "Finished" {
			severity = "Normal"
			for _, issue := range r.issues {
				severity = "Critical"
				issues = append(issues, object{"IssueId": issue, "Severity": severity})
			}
		}
		items = append(items, object{
			"ReportId": id, "ResourceId": r.machine.ID, "Status": status, "Severity": severity, "Issues": object{"Issue": issues},
		})
	}
	return c.page(p, 10, items, func(page []object) object { return object{"Reports": object{"Report": page}} })
}
