package notify

import (
	"maps"
	"strings"
	"time"
)

const (
	// refreshEvery is how often Alertmanager hears that a node still needs a person. It keeps alerts only in memory.
	refreshEvery = 2 * time.Minute
	// alertLife ends an alert that is not sent again. It outlasts Alertmanager's default group_interval.
	alertLife = 10 * time.Minute

	alertsPath          = "/api/v2/alerts"
	maxAlertsPerRequest = 100
)

type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	EndsAt      time.Time         `json:"endsAt"`
}

func encodeAlerts(w writer, notices []Notice, to *request) (taken int) {
	notices = notices[:min(len(notices), maxAlertsPerRequest)]
	alerts := make([]alert, len(notices))
	for i, notice := range notices {
		alerts[i] = w.alert(notice)
	}
	if base := strings.TrimSuffix(to.url.Path, "/"); !strings.HasSuffix(base, alertsPath) {
		to.url = to.url.JoinPath(alertsPath)
	}
	to.setJSON(alerts)
	to.setBearer(w.Secret)
	return len(notices)
}

// alert keeps what can change out of the labels, which are its identity.
func (w writer) alert(n Notice) alert {
	a := alert{
		Labels: map[string]string{
			"alertname": "Nodemend" + string(n.Reason), "source": "nodemend", "severity": string(n.Severity), "kind": string(n.Topic),
			"cluster": w.cluster, "node": n.Node, "pool": n.Pool, "fault": n.Fault,
		},
		Annotations: map[string]string{"summary": w.headline(n), "description": w.inFull(n)},
		StartsAt:    n.At,
		EndsAt:      w.now.Add(alertLife).UTC(),
	}
	maps.DeleteFunc(a.Labels, func(_, value string) bool { return value == "" })
	if n.settled() {
		a.EndsAt = w.now.UTC()
	}
	// Another replica's clock may be ahead, and an alert that ends before it starts is refused.
	if a.StartsAt.After(w.now) {
		a.StartsAt = w.now.UTC()
	}
	return a
}
