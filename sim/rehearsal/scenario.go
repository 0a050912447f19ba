package rehearsal

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
)

// Scenario is a cluster, what goes wrong in it, and what that is taken to cost.
type Scenario struct {
	About     string      `json:"about"`
	Length    Span        `json:"length"`
	Seed      uint64      `json:"seed"`
	Pools     []Pool      `json:"pools"`
	Workloads []Workload  `json:"workloads"`
	Jobs      []Jobs      `json:"jobs"`
	Faults    []Fault     `json:"faults"`
	Labels    []Label     `json:"labels"`
	Assume    Assumptions `json:"assume"`

	// source places the problems that only a cluster brings out.
	source *userfile.Value
	trace  *Trace
}

// Pool is a set of like machines, which are named after it as pool-1 and so on.
type Pool struct {
	Name       string            `json:"name"`
	Nodes      int               `json:"nodes"`
	GPUs       int               `json:"gpus"`
	Kind       string            `json:"kind"`
	LocalDisks int               `json:"localDisks"`
	HyperNode  int               `json:"hyperNode"`
	Labels     map[string]string `json:"labels"`
	// With Agent, the Job that resets a GPU is applied too.
	Agent bool `json:"agent"`
	BMC   bool `json:"bmc"`
}

// Jobs is a stream of like jobs, of which Count run at a time. Each stops and starts whole.
type Jobs struct {
	Name  string `json:"name"`
	Pool  string `json:"pool"`
	Count int    `json:"count"`
	Pods  int    `json:"pods"`
	GPUs  int    `json:"gpus"`
	// Runs is the mean time until the next takes its place. With none, it never ends.
	Runs       Span `json:"runs,omitempty"`
	Checkpoint Span `json:"checkpoint,omitempty"`
	// Stateless is true for a service, which has no work to lose.
	Stateless bool `json:"stateless,omitempty"`
	// Probation says how its pods treat a node on probation. By default they heed the taint.
	Probation string `json:"probation,omitempty"`
}

// The values of Jobs.Probation.
const (
	heeds   = "avoid"
	ignores = "ignore"
	// refuses stands for a required affinity on the label.
	refuses = "refuse"
)

// Label says what a trace means by one of its names for a fault.
type Label struct {
	Label string `json:"label"`
	Name  string `json:"fault"`
	Sight
	Harmless bool `json:"harmless"`
	// NoCause is true if the label doesn't say what broke.
	NoCause bool `json:"noCause"`
}

func (l Label) fault() *Fault {
	return &Fault{Name: l.Name, Sight: l.Sight, Harmless: l.Harmless, Label: l.Label, NoCause: l.NoCause}
}

// Sight says who finds the fault of an outage, and how soon.
type Sight struct {
	SeenBy    string `json:"seenBy,omitempty"`
	SeenAfter Span   `json:"seenAfter,omitempty"`
}

// The values of SeenBy.
const (
	// byDetector is whoever the catalogue says: a detector that any cluster has, the kubelet or the BMC.
	byDetector = "detector"
	byAgent    = "agent"
	// byPeople take the machine at once, as they found the fault themselves.
	byPeople = "people"
	byNobody = "nobody"
)

// Workload is a set of like pods, each of which is replaced when it goes.
type Workload struct {
	Name string `json:"name"`
	Pool string `json:"pool"`
	Pods int32  `json:"pods"`
	GPUs int64  `json:"gpus"`
	// Gang divides the pods into jobs of that many, which stop and start together.
	Gang         int32 `json:"gang"`
	MinAvailable int32 `json:"minAvailable"`
	// Checkpoint is how long a pod takes to save its work. It asks for twice that.
	Checkpoint Span `json:"checkpoint"`
}

// Fault says what breaks, where and when.
type Fault struct {
	// Name is from the catalogue. Condition, Status and Reason describe any other fault.
	Name      string                 `json:"fault,omitempty"`
	Condition string                 `json:"condition,omitempty"`
	Status    corev1.ConditionStatus `json:"status,omitempty"`
	Reason    string                 `json:"reason,omitempty"`

	// One of Rate, Nodes, Count and Share chooses the victims. Rate is per 1,000 nodes and day.
	Rate     float64  `json:"rate,omitempty"`
	Nodes    []string `json:"nodes,omitempty"`
	Count    int      `json:"count,omitempty"`
	Share    Percent  `json:"share,omitempty"`
	Selector string   `json:"selector,omitempty"`
	// Together chooses nodes whose names are next to each other.
	Together bool `json:"together,omitempty"`
	// The victims are struck at random moments from At to At+Over.
	At   Span `json:"at,omitempty"`
	Over Span `json:"over,omitempty"`

	Cure         string `json:"cure,omitempty"`
	ReturnsAfter Span   `json:"returnsAfter,omitempty"`
	// Until is when a cause outside the nodes ends. No repair helps for long before then.
	Until Span `json:"until,omitempty"`
	// Harmless is true if the node's pods work on.
	Harmless bool `json:"harmless,omitempty"`

	// Lasts makes each an outage, of that median length. Relapses is the share that another follows within a week.
	Lasts    Span    `json:"lasts,omitempty"`
	Relapses Percent `json:"relapses,omitempty"`
	Sight
	// Label is what to call it, and NoCause is as in a Label.
	Label   string `json:"label,omitempty"`
	NoCause bool   `json:"noCause,omitempty"`
}

// Assumptions are the times that nodemend has no say in.
type Assumptions struct {
	Reboot         Span `json:"reboot"`
	CloudRepair    Span `json:"cloudRepair"`
	Job            Span `json:"job"`
	Response       Span `json:"response"`
	HardwareRepair Span `json:"hardwareRepair"`
	LostWork       Span `json:"lostWork"`
	Restart        Span `json:"restart"`
	Brief          Span `json:"brief"`
}

var defaultAssumptions = Assumptions{
	Reboot: Span(8 * time.Minute), CloudRepair: Span(time.Hour), Job: Span(10 * time.Minute), Response: Span(time.Hour),
	HardwareRepair: Span(day), LostWork: Span(30 * time.Minute), Restart: Span(10 * time.Minute), Brief: Span(time.Hour),
}

const day = 24 * time.Hour

// Span is a length of time that may be written in days.
type Span time.Duration

// UnmarshalText reads 90s, 1h30m, 30d or 1d12h.
func (s *Span) UnmarshalText(written []byte) error {
	length, err := str2duration.ParseDuration(strings.ReplaceAll(string(written), " ", ""))
	switch {
	case err != nil || length < 0:
		return errors.New("must be a length of time such as 90s, 1h30m or 30d")
	case length > maxLength:
		return errors.New("is longer than the limit of " + Span(maxLength).String())
	}
	*s = Span(length)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (s Span) MarshalText() ([]byte, error) { return []byte(time.Duration(s).String()), nil }

func (s Span) String() string { return text.Duration(time.Duration(s)) }

// Percent is written as 20%.
type Percent float64

// UnmarshalText insists on the sign, since 0.5 could mean either of two things.
func (p *Percent) UnmarshalText(written []byte) error {
	number, signed := strings.CutSuffix(string(written), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := value > 0 && value <= 100; !signed || err != nil || !inRange {
		return errors.New("must be a percentage above 0% and up to 100%, such as 20%")
	}
	*p = Percent(value)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (p Percent) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Percent) String() string { return strconv.FormatFloat(float64(p), 'f', -1, 64) + "%" }
