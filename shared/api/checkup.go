package api

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// What a node's agent writes, and the word that it reads.
const (
	// CheckupAnnotation holds a Checkup on the Node, as JSON.
	CheckupAnnotation = "nodemend.io/checkup"
	// BaselineAnnotation holds the id of the last rebaseline.
	BaselineAnnotation = "nodemend.io/baseline"
	// DismissedAnnotation holds a list of Dismissal, as JSON, until the agent has taken them in.
	DismissedAnnotation = "nodemend.io/dismissed"
	// AgentReason is the reason of each Condition that the agent writes.
	AgentReason = "NodemendAgent"
)

// Checkup is all that an agent has to say of its machine. It is also the agent's memory.
type Checkup struct {
	BootID string `json:"bootID"`
	// At is when it was written, by the node's clock.
	At       metav1.Time `json:"at"`
	Findings []Finding   `json:"findings,omitempty"`
	// Inventory is what the machine has had, in this boot or an earlier one.
	Inventory Inventory `json:"inventory,omitzero"`
	// Awaited are its ports that have yet to come up in this boot, while they have time to.
	Awaited []string `json:"awaited,omitempty"`
	// Baseline is the id of the last rebaseline that the inventory has taken in.
	Baseline string `json:"baseline,omitempty"`
	// Holders is set while a GPU has a fault, or the node is cordoned.
	Holders *Holders `json:"holders,omitempty"`
	// Skipped says, by source, why it can't be read.
	Skipped map[string]string `json:"skipped,omitempty"`
}

// Holders is the kubelet's word on which pods have which devices.
type Holders struct {
	// At is when it was asked, by the node's clock.
	At metav1.Time `json:"at"`
	// Pods maps namespace/name to the ids that a device plugin gives, and for a DRA claim to driver/pool/device.
	Pods map[string][]string `json:"pods,omitempty"`
}

// Keys in Skipped. The last says why there are no Holders.
const (
	SMISource     = "nvidia-smi"
	BusSource     = "PCI bus"
	RDMASource    = "RDMA"
	HoldersSource = "pod resources"
)

// FindingState says how far a finding holds.
type FindingState string

// The states of a finding, the surest sign of a fault first.
const (
	Standing FindingState = "Standing"
	// Unconfirmed is from an earlier boot, and its check has no verdict yet in this one.
	Unconfirmed FindingState = "Unconfirmed"
	// Old is a kernel message that was over a day old when it was first read.
	Old  FindingState = "Old"
	Over FindingState = "Over"
)

// Finding is one check's word on one fault of one part.
type Finding struct {
	Name  string `json:"name"`
	Check string `json:"check"`
	// Part is a PCI address or a port's name, or empty for the whole machine.
	Part     string       `json:"part,omitempty"`
	Device   *Device      `json:"device,omitempty"`
	State    FindingState `json:"state"`
	Evidence string       `json:"evidence"`
	// Pods had the device when the fault was found, as namespace/name.
	Pods []string `json:"pods,omitempty"`
	// At is when it last occurred, by the node's clock.
	At metav1.MicroTime `json:"at"`
	// Line is the last record of the kernel's log that it has taken in, from 1.
	Line uint64 `json:"line,omitempty"`
}

// Dismissal is nodemend's word that a logged finding is over, by a person's say or a repair that kept the boot.
type Dismissal struct {
	Name string           `json:"name"`
	Part string           `json:"part,omitempty"`
	At   metav1.MicroTime `json:"at"`
}

// Inventory is the parts that a machine is judged against.
type Inventory struct {
	Driver string `json:"driver,omitempty"`
	// +optional
	System System `json:"system,omitzero"`
	// GPUs are those that the driver has listed, and Bus the GPUs and NVSwitches on the PCI bus.
	GPUs []GPU    `json:"gpus,omitempty"`
	Bus  []Device `json:"bus,omitempty"`
	// Ports are the RDMA ports that have been active.
	Ports []Port `json:"ports,omitempty"`
}

// System is what a machine's firmware says of it.
type System struct {
	Vendor  string `json:"vendor,omitempty"`
	Product string `json:"product,omitempty"`
	Serial  string `json:"serial,omitempty"`
	BIOS    string `json:"bios,omitempty"`
}

// GPU is one of the inventory.
type GPU struct {
	Device `json:",inline"`
	Model  string `json:"model,omitempty"`
	VBIOS  string `json:"vbios,omitempty"`
	// Lanes is the widest that its PCIe link has been.
	Lanes int `json:"lanes,omitempty"`
	// NoReset says why it can't be reset alone.
	NoReset string `json:"noReset,omitempty"`
}

// Port is one of the inventory.
type Port struct {
	// Name is such as mlx5_0, and Address the PCI address of that adapter.
	Name     string `json:"name"`
	Address  string `json:"address,omitempty"`
	Number   int    `json:"number"`
	Firmware string `json:"firmware,omitempty"`
	// Rate is the fastest that it has been, in Gb/s.
	Rate int `json:"rate,omitempty"`
}

// ID is its name as a finding's part. It prefers the address, since adapters are numbered anew when one is missing.
func (p Port) ID() string { return fmt.Sprint(cmp.Or(p.Address, p.Name), "/", p.Number) }

// String is for people.
func (p Port) String() string { return fmt.Sprintf("%s port %d", p.Name, p.Number) }
