// Package cloud holds what nodemend knows about the cloud as plain values. It
// imports no SDK, so pure decisions can use it; package alibaba makes the calls.
package cloud

import (
	"regexp"
	"strings"
)

// Kind says which API can repair a machine.
type Kind string

// The kinds of machine.
const (
	ECS     Kind = "ECS"
	Lingjun Kind = "Lingjun"
	// Other is a machine outside Alibaba Cloud, which only a person can repair.
	Other Kind = "Other"
)

// LingjunLabel is "true" on the Node of a Lingjun machine.
const LingjunLabel = "alibabacloud.com/lingjun-worker"

// Machine is the address of a node's hardware in the cloud.
type Machine struct {
	Kind Kind
	// Region is empty for Lingjun, whose provider id has none: the client's own applies.
	Region string
	ID     string
}

// The patterns are strict because a kubelet chooses its own provider id, and
// the region becomes part of a host name that receives signed requests.
var (
	ecsProviderID     = regexp.MustCompile(`^([a-z][a-z0-9-]{1,40})\.(i-[a-zA-Z0-9-]{1,64})$`)
	lingjunProviderID = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]{0,63}$`)
)

// MachineOf reads a Node's provider id and labels.
func MachineOf(providerID string, labels map[string]string) Machine {
	id := strings.TrimPrefix(providerID, "alicloud://")
	if labels[LingjunLabel] == "true" && lingjunProviderID.MatchString(id) {
		return Machine{Kind: Lingjun, ID: id}
	}
	if parts := ecsProviderID.FindStringSubmatch(id); parts != nil {
		return Machine{Kind: ECS, Region: parts[1], ID: parts[2]}
	}
	return Machine{Kind: Other}
}
