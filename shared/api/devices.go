package api

import (
	"cmp"
	"strings"
)

// Devices counts accelerators and RDMA devices, by the name of a resource such as
// nvidia.com/gpu, or of a DRA driver such as gpu.nvidia.com.
type Devices map[string]int64

// DeviceSource says how a plan knows which devices its node must have.
type DeviceSource string

// The sources.
const (
	// Remembered devices are those that the node offered when it was last healthy.
	Remembered DeviceSource = "Remembered"
	// Accepted devices are those that a person took for right.
	Accepted DeviceSource = "Accepted"
	// Seen devices are those that the node showed as its plan began. Like machines or the cloud may raise the counts.
	Seen DeviceSource = "Seen"
)

// Expectation is what a node must offer before it is returned.
type Expectation struct {
	Devices Devices      `json:"devices,omitempty"`
	Source  DeviceSource `json:"source"`
	// GPUFault is true if the node had one, so that it can't pass with no accelerator at all.
	GPUFault bool `json:"gpuFault,omitempty"`
}

// Baseline is a person's word that a node's devices are right.
type Baseline struct {
	// ID tells one such word from the next.
	ID      string  `json:"id"`
	Devices Devices `json:"devices,omitempty"`
}

// LikeMachines is what most of a pool's machines of one kind offered when they were last healthy.
type LikeMachines struct {
	// Kind is the instance type, or else the count of processors.
	Kind    string  `json:"kind"`
	Devices Devices `json:"devices"`
}

// KindGPU is the kind of a Device that is a GPU.
const KindGPU = "gpu"

// Device names a part of a machine. Any field may be empty.
type Device struct {
	// Kind is a word such as gpu or nic.
	Kind string `json:"kind,omitempty"`
	// Address is its place on the PCI bus, such as 0000:3b:00.0.
	Address string `json:"address,omitempty"`
	UUID    string `json:"uuid,omitempty"`
	Serial  string `json:"serial,omitempty"`
}

// Is reports whether both name one device, by the surest field that both have.
func (d *Device) Is(other *Device) bool {
	switch {
	case d == nil || other == nil:
		return false
	case d.UUID != "" && other.UUID != "":
		return d.UUID == other.UUID
	case d.Address != "" && other.Address != "":
		return d.Address == other.Address
	case d.Serial != "" && other.Serial != "":
		return d.Serial == other.Serial
	}
	return *d == *other
}

// String is for people, and empty for nil.
func (d *Device) String() string {
	if d == nil {
		return ""
	}
	words := []string{cmp.Or(d.Kind, "device"), d.Address, d.UUID}
	if d.Serial != "" {
		words = append(words, "serial", d.Serial)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
