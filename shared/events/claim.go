package events

import "time"

// Claim is what a vendor asks for about a machine. What nobody has told nodemend is left out.
type Claim struct {
	At      time.Time    `json:"at"`
	Node    string       `json:"node"`
	Machine ClaimMachine `json:"machine"`
	// Devices are the GPUs and RDMA adapters that the node's agent lists, and any other that a fault names.
	Devices []ClaimDevice `json:"devices"`
	// Incidents are those of the machine and of its present GPUs, under any name, oldest first.
	Incidents []ClaimIncident `json:"incidents"`
	// OtherFaults stand now, and are part of no incident.
	OtherFaults []ClaimFault `json:"otherFaults,omitempty"`
}

// ClaimMachine identifies a machine and its software.
type ClaimMachine struct {
	Vendor       string `json:"vendor,omitempty"`
	Product      string `json:"product,omitempty"`
	Serial       string `json:"serial,omitempty"`
	SystemUUID   string `json:"systemUUID,omitempty"`
	ProviderID   string `json:"providerID,omitempty"`
	InstanceType string `json:"instanceType,omitempty"`
	BIOS         string `json:"bios,omitempty"`
	OS           string `json:"os,omitempty"`
	Kernel       string `json:"kernel,omitempty"`
	GPUDriver    string `json:"gpuDriver,omitempty"`
}

// ClaimDevice is one part.
type ClaimDevice struct {
	Kind     string `json:"kind,omitempty"`
	Model    string `json:"model,omitempty"`
	Address  string `json:"address,omitempty"`
	UUID     string `json:"uuid,omitempty"`
	Serial   string `json:"serial,omitempty"`
	Firmware string `json:"firmware,omitempty"`
	// Suspect is true if a fault of the claim names it.
	Suspect bool `json:"suspect,omitempty"`
}

// ClaimIncident is one outage.
type ClaimIncident struct {
	Began time.Time `json:"began"`
	// Ended is left out while it lasts.
	Ended time.Time `json:"ended,omitzero"`
	// Node is the name that the machine, or the GPU's machine, had.
	Node      string        `json:"node"`
	GPUDriver string        `json:"gpuDriver,omitempty"`
	Faults    []ClaimFault  `json:"faults"`
	Repairs   []ClaimRepair `json:"repairs"`
}

// ClaimFault is one fault with its evidence.
type ClaimFault struct {
	At      time.Time `json:"at"`
	Name    string    `json:"name"`
	Summary string    `json:"summary,omitempty"`
	Source  string    `json:"source"`
	Device  string    `json:"device,omitempty"`
	// Evidence is the source's own words, such as the kernel's line.
	Evidence string `json:"evidence,omitempty"`
}

// ClaimRepair is one repair that was tried.
type ClaimRepair struct {
	At     time.Time `json:"at"`
	Action string    `json:"action"`
	// Failure says why it didn't help, if it didn't.
	Failure string `json:"failure,omitempty"`
}
