package api

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Window is a time of the week in which repairs may start.
type Window struct {
	// Days are the days on which the window opens. Default: every day.
	// +kubebuilder:validation:MaxItems=7
	Days  []Weekday `json:"days,omitempty"`
	Start TimeOfDay `json:"start"`
	// End is on the next day if it isn't after Start.
	End TimeOfDay `json:"end"`
	// TimeZone is an IANA name such as Asia/Shanghai. Default: UTC.
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// Weekday is a day of the week.
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
type Weekday string

// TimeOfDay is a time such as "02:00".
// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
type TimeOfDay string

// ScheduledRule chooses the moment for an event that the cloud has given a date.
type ScheduledRule struct {
	// Lead keeps a busy node at work until this long before that date.
	Lead Duration `json:"lead,omitempty"`
	// Takes is how long the repair is expected to take after the drain. Default: 30m.
	Takes Duration `json:"takes,omitempty"`
}

// Budgets bound repairs over time, whatever their faults are called.
type Budgets struct {
	// RebootsPerDay is how often one machine may be rebooted in any 24 hours.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=24
	RebootsPerDay int `json:"rebootsPerDay,omitempty"`
	// RepairsPerHour is how many repairs may start in one pool in any hour. A hypernode's counts as one.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	RepairsPerHour int `json:"repairsPerHour,omitempty"`
}

// Admission is the start of a repair, as a pool's budget counts it.
type Admission struct {
	// Pool is policy/pool.
	Pool string `json:"pool"`
	// Repair names what was admitted. The nodes of a hypernode share the name.
	Repair string           `json:"repair"`
	At     metav1.MicroTime `json:"at"`
}
