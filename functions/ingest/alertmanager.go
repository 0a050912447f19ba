package ingest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/transport/endpoint"
)

// The DCGM exporter has used both spellings of its host label.
var defaultNodeLabels = []string{"node", "Hostname", "hostname"}

// ownAlerts begins the names of the alerts that nodemend sends, which must not come back as faults.
const ownAlerts = "nodemend"

type alert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

// alertmanager uses every alert that it can: Alertmanager would send a refused
// group again unchanged, and one bad alert would hide the others for ever.
func (in *ingester) alertmanager(w http.ResponseWriter, r *http.Request) ([]string, error) {
	body, err := readBody(w, r)
	if err != nil {
		return nil, err
	}
	nodeLabels := defaultNodeLabels
	if label := r.URL.Query().Get("nodeLabel"); label != "" {
		nodeLabels = []string{label}
	}
	reports, refusals, err := readAlerts(body, nodeLabels)
	if err != nil {
		return nil, err
	}
	if err := in.limits.admit(in.env.Now(), max(len(reports)-1, 0)); err != nil {
		return nil, err
	}
	desk := in.newDesk()
	var lines []string
	var failure error
	for _, rep := range reports {
		outcome, err := desk.file(r.Context(), rep)
		switch {
		case err == nil:
			lines = append(lines, outcome)
		case errors.As(err, new(*endpoint.Problem)):
			refusals = append(refusals, err.Error())
		case failure == nil:
			failure = err
		}
	}
	if failure != nil {
		return nil, failure
	}
	if len(refusals) > 0 && len(lines) == 0 {
		return nil, problem(http.StatusUnprocessableEntity, "no alert can be used: %s", text.List(refusals, 2))
	}
	if len(refusals) > 0 {
		in.refusals.warn(in.env.Now(), "some alerts were refused", refusals[0], "count", len(refusals))
	}
	for _, refusal := range refusals {
		lines = append(lines, "refused: "+refusal)
	}
	return lines, nil
}

// readAlerts returns one report for each node, fault and device, and a sentence for each alert that makes none.
func readAlerts(body []byte, nodeLabels []string) (reports []report, refusals []string, err error) {
	const remedy = "send the payload of an Alertmanager webhook_config"
	var payload struct {
		Alerts []json.RawMessage `json:"alerts"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return nil, nil, malformed("the body can't be read (%s); %s", text.JSONCause(err), remedy)
	}
	if len(payload.Alerts) == 0 {
		return nil, nil, malformed("the body has no alerts; %s", remedy)
	}
	if len(payload.Alerts) > maxAlerts {
		return nil, nil, problem(http.StatusRequestEntityTooLarge, "the body has %d alerts, and the limit is %d; group the route by node", len(payload.Alerts), maxAlerts)
	}
	for i, raw := range payload.Alerts {
		rep, err := readAlert(raw, nodeLabels)
		if err != nil {
			refusals = append(refusals, fmt.Sprintf("alert %d %v", i+1, err))
			continue
		}
		same := slices.IndexFunc(reports, func(r report) bool {
			return r.node == rep.node && r.fault == rep.fault && r.test == rep.test && (r.device == rep.device || r.device.Is(rep.device))
		})
		switch {
		case same < 0:
			reports = append(reports, rep)
		case rep.claim == reports[same].claim && rep.at.After(reports[same].at), rep.claim == present && reports[same].claim == resolved:
			// While one of its alerts fires, it is there.
			reports[same] = rep
		}
	}
	return reports, refusals, nil
}

func readAlert(raw json.RawMessage, nodeLabels []string) (report, error) {
	var a alert
	if err := json.Unmarshal(raw, &a); err != nil {
		return report{}, fmt.Errorf("can't be read (%.200s)", text.JSONCause(err))
	}
	name := a.Labels["alertname"]
	if strings.HasPrefix(strings.ToLower(name), ownAlerts) {
		return report{}, errors.New("is nodemend's own; route those to people, and begin no other alert's name with Nodemend")
	}
	rep := report{fault: a.fault(), device: a.device(), reason: name, message: cmp.Or(a.Annotations["summary"], a.Annotations["description"])}
	for _, label := range nodeLabels {
		rep.node = cmp.Or(rep.node, a.Labels[label])
	}
	if rep.node == "" {
		return report{}, fmt.Errorf("names no node; give it the label %.60s, or name another with ?nodeLabel= in the URL", nodeLabels[0])
	}
	var err error
	if rep.test, err = strconv.ParseBool(cmp.Or(a.Labels["test"], "false")); err != nil {
		return report{}, fmt.Errorf("has the label test=%.20q; set it to true or false", a.Labels["test"])
	}
	switch {
	case a.Status == "resolved":
		rep.claim, rep.at = resolved, a.EndsAt
	case a.Status != "firing":
		return report{}, fmt.Errorf("has the status %.20q; it must be firing or resolved", a.Status)
	case a.StartsAt.IsZero():
		return report{}, errors.New("has no startsAt, by which a repeat is told from a new fault")
	default:
		rep.claim, rep.at = present, a.StartsAt
	}
	return rep, nil
}

func (a alert) fault() string {
	if xid := cmp.Or(a.Labels["err_code"], a.Labels["xid"]); xid != "" && a.Labels["fault"] == "" {
		return "NvidiaXID" + xid + "Error"
	}
	return cmp.Or(a.Labels["fault"], a.Labels["alertname"])
}
