package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/text"
)

// suspectAt is the count of incidents in the period that makes a machine or a GPU one to send back.
const suspectAt = 3

// Suspect is a machine or a GPU to send back.
type Suspect struct {
	// Kind is machine or gpu, and ID the machine's system UUID or provider id, or the GPU's serial or UUID.
	Kind string `json:"kind"`
	ID   string `json:"id"`
	// Node is where it last failed.
	Node      string    `json:"node"`
	Incidents int       `json:"incidents"`
	Faults    []string  `json:"faults"`
	Last      time.Time `json:"last"`
	Why       string    `json:"why"`
}

// suspects are those with many incidents, and those whose present one nodemend can't repair.
func suspects(records []api.RepairPlan, period Period) []Suspect {
	byID, unrepaired := map[string]api.Incident{}, map[string]string{}
	for i := range records {
		status := &records[i].Status
		for _, incident := range status.Incidents {
			// A record that has inherited one may have an older copy.
			if _, known := byID[incident.ID]; (period.has(incident.At.Time) || incident.EndedAt == nil && incident.At.Time.Before(period.To)) && (!known || incident.Node == records[i].Name) {
				byID[incident.ID] = incident
			}
			if plan := status.OpenPlan(); plan != nil && incident.Plan == plan.ID && incident.EndedAt == nil {
				unrepaired[incident.ID] = beyondRepair(plan)
			}
		}
	}
	counted := slices.SortedFunc(maps.Values(byID), func(a, b api.Incident) int { return cmp.Or(a.At.Compare(b.At.Time), cmp.Compare(a.ID, b.ID)) })
	all := []Suspect{}
	judge := func(kind, id string, group []api.Incident) bool {
		last := group[len(group)-1]
		why := unrepaired[last.ID]
		if len(group) >= suspectAt {
			why = text.Count(len(group), "incident")
		}
		if why != "" {
			all = append(all, Suspect{Kind: kind, ID: word(id), Node: word(last.Node), Incidents: len(group), Faults: faultsOf(group), Last: last.At.UTC(), Why: why})
		}
		return why != ""
	}
	gpuOf := func(incident api.Incident) string {
		gpu := cmp.Or(incident.GPU(), &api.Device{})
		return cmp.Or(gpu.Serial, gpu.UUID)
	}
	listed := map[string]bool{}
	for gpu, group := range groupBy(counted, gpuOf) {
		listed[gpu] = gpu != "" && judge(api.KindGPU, gpu, group)
	}
	// A machine doesn't answer for a GPU that is listed itself.
	for machine, group := range groupBy(where(counted, func(i api.Incident) bool { return !listed[gpuOf(i)] }), func(i api.Incident) string { return i.Machine }) {
		judge("machine", machine, group)
	}
	slices.SortFunc(all, func(a, b Suspect) int { return cmp.Or(b.Incidents-a.Incidents, cmp.Compare(a.ID, b.ID)) })
	return all
}

// beyondRepair says why the plan's incident is one for a vendor, or returns "". A machine that nobody could reboot isn't.
func beyondRepair(plan *api.Plan) string {
	switch {
	case plan.Repeat != nil:
		return "too many incidents"
	case plan.Failure != "" && plan.Sent() || plan.Recurrence != "" || plan.PersonAsked && plan.Procedure.Rung > 0:
		return "a repair didn't help"
	case plan.PersonAsked && plan.Procedure.Rank >= actions.Manual.Rank:
		return "no reboot cures its fault"
	}
	return ""
}

func faultsOf(all []api.Incident) []string {
	var names []string
	for _, incident := range all {
		for _, symptom := range incident.Faults {
			names = append(names, word(symptom.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
