package events

import "time"

// The action external is these two events. Neither goes through the broker.
const (
	// RepairRequested carries a RepairRequest to the user's service. Its id is the plan's.
	RepairRequested Type = "io.nodemend.repair.requested"
	// RepairAnswered carries a RepairAnswer to ingest, with the push token.
	RepairAnswered Type = "io.nodemend.repair.answered"
)

// RepairRequest asks for the repair of a node that has been cordoned and drained as its rule says.
type RepairRequest struct {
	Node       string `json:"node"`
	ProviderID string `json:"providerID,omitempty"`
	// BootID is the boot in which the fault was seen.
	BootID  string `json:"bootID,omitempty"`
	Plan    string `json:"plan"`
	Fault   string `json:"fault"`
	Message string `json:"message,omitempty"`
	// Deadline is when nodemend stops waiting. The service must not touch the node after it.
	Deadline time.Time `json:"deadline"`
	// Claim is what nodemend claim writes, so that a ticket can open complete.
	Claim Claim `json:"claim,omitzero"`
}

// Outcome is how a service's repair ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "Succeeded"
	Failed    Outcome = "Failed"
	// InProgress ends nothing. It only gives the ticket, or who has it now.
	InProgress Outcome = "InProgress"
)

// RepairAnswer says that the service has finished with the node, or who is working on it.
type RepairAnswer struct {
	Node    string  `json:"node"`
	Plan    string  `json:"plan"`
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message,omitempty"`
	// Ticket is an id or a URL, and Assignee is who has it. People see both while the node waits.
	Ticket   string `json:"ticket,omitempty"`
	Assignee string `json:"assignee,omitempty"`
}
