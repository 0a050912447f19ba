package explain

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/text"
)

// Memory is what nodemend holds against a machine.
type Memory struct {
	ProbationUntil time.Time `json:"probationUntil,omitzero"`
	// Incidents are the past ones that count toward the policy's repeats, oldest first.
	Incidents []string `json:"incidents,omitempty"`
	// Limit is the number of the incident that goes to a person, or 0, and Within how far back they count.
	Limit  int    `json:"limit,omitempty"`
	Within string `json:"within,omitempty"`
}

func memoryOf(status *api.RepairPlanStatus, node *corev1.Node, owner *policy.Policy, now time.Time) *Memory {
	if node == nil || owner == nil {
		return nil
	}
	limit, within := owner.Repeats()
	memory := Memory{Limit: limit, Within: text.Duration(within)}
	if until := status.ProbationUntil; until != nil {
		memory.ProbationUntil = until.UTC()
	}
	for _, incident := range incidents.Own(node, status.Incidents) {
		if incident.EndedAt != nil && now.Sub(incident.At.Time) < within {
			memory.Incidents = append(memory.Incidents, sentence(incidents.Words(&incident)))
		}
	}
	if memory.ProbationUntil.IsZero() && len(memory.Incidents) == 0 {
		return nil
	}
	return &memory
}
