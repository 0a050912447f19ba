package events

import (
	"encoding/json"
	"regexp"
)

// ECSPrefix begins the types of the ECS events that EventBridge sends.
const ECSPrefix = "ecs:"

// ECSSource is the source of those events.
const ECSSource = "acs.ecs"

// SpotInterruption is ECS's warning that it will take back a spot instance.
const SpotInterruption Type = ECSPrefix + "Instance:PreemptibleInstanceInterruption"

// Hint is all that is read of the data of an ECS event: where to look.
type Hint struct {
	InstanceID string `json:"instanceId,omitempty"`
	EventID    string `json:"eventId,omitempty"`
}

var cloudID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,79}$`)

// ReadHint reads the data of an ECS event, and leaves out whatever is no id.
func ReadHint(data []byte) Hint {
	var hint Hint
	_ = json.Unmarshal(data, &hint) // Without ids, a hint still asks for a poll.
	for _, id := range []*string{&hint.InstanceID, &hint.EventID} {
		if !cloudID.MatchString(*id) {
			*id = ""
		}
	}
	return hint
}
