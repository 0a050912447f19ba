package page

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/text"
)

const maxTroubleBytes = 1000

type fleet struct {
	explain.Overview
	Cluster string   `json:"cluster"`
	Trouble *trouble `json:"trouble,omitempty"`
	// Notes tell of pauses, fuses and risky settings, and Offers are the commands for those.
	Notes  []string         `json:"notes,omitempty"`
	Offers []advice.Command `json:"offers,omitempty"`
	Map    []explain.Area   `json:"map"`
	// Plans are the open ones, by node.
	Plans map[string]report.Plan `json:"plans"`
	// Keeping says who has each node that waits for parts.
	Keeping map[string]string `json:"keeping"`
}

type trouble struct {
	Message string `json:"message"`
	// Seconds is the age of the facts.
	Seconds int `json:"seconds"`
}

// screenFor words times in the browser's zone, which behind ssh -L isn't ours. Each such time names its zone.
func screenFor(r *http.Request) terminal.Screen {
	zone, err := time.LoadLocation(r.URL.Query().Get("zone"))
	if err != nil {
		zone = time.UTC
	}
	return terminal.Screen{Zone: zone}
}

func (s Source) serveFleet(w http.ResponseWriter, r *http.Request) {
	facts := s.Facts()
	data := fleet{
		Overview: explain.Status(facts, func(string) bool { return true }),
		Cluster:  s.Cluster, Map: explain.Map(facts), Plans: map[string]report.Plan{}, Keeping: map[string]string{},
	}
	noted := data.Overview
	noted.Nodes = nil // Their waits have a section, and need no note.
	data.Notes, data.Offers = screenFor(r).Notes(noted), offers(noted)
	for _, record := range facts.Records {
		if plan, open := report.OpenPlan(record, facts.Now); open {
			data.Plans[plan.Node] = plan
		}
	}
	for _, wait := range data.PartsWaits() {
		data.Keeping[wait.Node] = wait.Keeping()
	}
	if s.Trouble != nil {
		if since, err := s.Trouble(); err != nil {
			data.Trouble = &trouble{text.Clean(err.Error(), maxTroubleBytes), int(time.Since(since).Seconds())}
		}
	}
	writeJSON(w, s.Caller, data)
}

func offers(o explain.Overview) (all []advice.Command) {
	if o.Healer.State == explain.HealerAbsent {
		all = advice.ForOutage()[:1]
	}
	for _, p := range o.Policies {
		if p.Pause != nil {
			all = append(all, advice.ForPause(p.Name))
		}
	}
	return all
}

type node struct {
	Why explain.Explanation `json:"why"`
	// Remedies are the commands that the remedy names.
	Remedies []string         `json:"remedies,omitempty"`
	Words    terminal.Words   `json:"words"`
	Hardware explain.Hardware `json:"hardware"`
	History  report.History   `json:"history"`
}

func (s Source) serveNode(w http.ResponseWriter, r *http.Request) {
	facts, name := s.Facts(), r.URL.Query().Get("name")
	var providerID string
	if found := facts.Nodes[name]; found != nil {
		providerID = found.Spec.ProviderID
	} else if facts.Records[name] == nil {
		http.Error(w, "There is no node of this name, and no record of one.", http.StatusNotFound)
		return
	}
	why := explain.Why(facts, name)
	writeJSON(w, s.Caller, node{
		Why: why, Remedies: why.RemedyCommands(), Words: screenFor(r).Words(why), Hardware: explain.HardwareOf(facts, name),
		History: report.HistoryOf(recordsOf(facts), name, providerID, facts.Now),
	})
}

func (s Source) serveReport(w http.ResponseWriter, r *http.Request) {
	facts := s.Facts()
	period, err := report.Since(r.URL.Query().Get("since"), facts.Now)
	if err != nil {
		http.Error(w, "since "+err.Error(), http.StatusBadRequest)
		return
	}
	account := report.Of(recordsOf(facts), period, facts.Now)
	account.Plans = nil
	writeJSON(w, s.Caller, account)
}

func recordsOf(facts explain.Facts) []api.RepairPlan {
	records := make([]api.RepairPlan, 0, len(facts.Records))
	for _, name := range slices.Sorted(maps.Keys(facts.Records)) {
		records = append(records, *facts.Records[name])
	}
	return records
}
