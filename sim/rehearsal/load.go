package rehearsal

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/shared/text/userfile"
	"github.com/nodemend/nodemend/sim/machines"
)

// The limits of a rehearsal.
const (
	maxLength  = 400 * day
	maxNodes   = 5000
	maxPods    = 50_000
	maxStrikes = 5000
	maxEntries = 200
	maxGPUs    = 64
)

//go:embed scenarios/*.yaml
var builtins embed.FS

// Builtins names the scenarios that need no file.
func Builtins() []string {
	files, _ := builtins.ReadDir("scenarios") // The compiler has seen to it.
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	return names
}

// Load reads the built-in scenario of that name, or else the file. A trace, if there is one, adds its faults.
func Load(name string, stdin io.Reader, trace *Trace) (*Scenario, error) {
	documents, err := read(name, stdin)
	if err != nil {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, documents[1].Problem("a second document begins here, but a scenario has only one; merge them")
	}
	s := &Scenario{Seed: 1, Assume: defaultAssumptions, source: documents[0], trace: trace}
	if s.source.Get("apiVersion") != nil {
		return nil, s.source.Problem("this is a Kubernetes object, not a scenario; name the policies first and the scenario last")
	}
	if err := s.source.Decode(s); err != nil {
		return nil, err
	}
	s.About = text.Clean(s.About, 400)
	if trace == nil && len(s.Labels) > 0 && len(s.Faults) == 0 {
		return nil, s.source.Problem("this scenario plays a trace; give one with --trace FILE, such as fault_trace.json of github.com/stepfun-ai/InfiniteHBD-Trace")
	}
	if trace != nil && s.Length == 0 {
		if s.Length = trace.length(); s.Length > Span(maxLength) {
			return nil, trace.problem(0, "covers more than the limit of %s; cut it, or give the scenario a length", Span(maxLength))
		}
	}
	var c checker
	c.scenario(s)
	return s, c.problems.Err()
}

func read(name string, stdin io.Reader) ([]*userfile.Value, error) {
	if content, err := builtins.ReadFile("scenarios/" + name + ".yaml"); err == nil {
		return userfile.Parse(name, content)
	}
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) && name != userfile.Stdin {
		return nil, userfile.Problem{File: userfile.Name(name), Message: "is neither a file nor a built-in scenario; " + suggest(name, Builtins())}
	}
	return userfile.Read(name, stdin)
}

func suggest(word string, among []string) string {
	if near, ok := text.Nearest(word, among); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "choose from " + text.List(among, 8)
}

var (
	kinds = map[string]provider.Kind{"ecs": alibaba.ECS, "lingjun": alibaba.Lingjun, "other": provider.Other}
	cures = map[string]machines.Cure{"command": machines.ByCommand, "reboot": machines.ByReboot, "hardware": machines.ByHardwareRepair}
)

type checker struct{ problems userfile.Problems }

// require places a problem at a field of v, or at v if that field is missing.
func (c *checker) require(ok bool, v *userfile.Value, field, format string, args ...any) {
	switch at := v.Get(field); {
	case ok:
	case at != nil:
		c.problems = append(c.problems, at.Problem(format, args...))
	default:
		c.problems = append(c.problems, v.Problem(field+" "+format, args...))
	}
}

func (c *checker) within(value, least, most int, v *userfile.Value, field string) {
	c.require(value >= least && value <= most, v, field, "must be from %d to %d", least, most)
}

// choice accepts a field that is left out.
func (c *checker) choice(word string, among []string, v *userfile.Value, field string) {
	if word != "" && !slices.Contains(among, word) {
		c.require(false, v, field, "is unknown; %s", suggest(word, among))
	}
}

func (c *checker) name(name string, taken []string, v *userfile.Value) {
	c.require(validation.IsDNS1123Label(name) == nil && len(name) <= 50, v, "name", "must be up to 50 lower-case letters, digits and dashes")
	c.require(!slices.Contains(taken, name), v, "name", "is taken; choose another")
}

func (c *checker) scenario(s *Scenario) {
	v := s.source
	c.require(s.Length > 0, v, "length", "must say how long the scenario runs, such as 12h or 30d")
	c.require(len(s.Faults) > 0 || s.trace != nil, v, "faults", "must list what goes wrong")
	for _, list := range []string{"pools", "workloads", "jobs", "faults", "labels"} {
		c.require(len(v.Get(list).Items()) <= maxEntries, v, list, "has more than the limit of %d entries", maxEntries)
	}
	if len(c.problems) > 0 {
		return
	}
	var pools, workloads []string
	nodes, pods := 0, 0
	for i, item := range v.Get("pools").Items() {
		pool := &s.Pools[i]
		c.name(pool.Name, pools, item)
		c.pool(pool, item)
		pools, nodes = append(pools, pool.Name), nodes+pool.Nodes
	}
	for i, item := range v.Get("workloads").Items() {
		workload := s.Workloads[i]
		c.name(workload.Name, workloads, item)
		c.choice(workload.Pool, pools, item, "pool")
		c.workload(workload, item)
		workloads, pods = append(workloads, workload.Name), pods+int(workload.Pods)
	}
	for i, item := range v.Get("jobs").Items() {
		jobs := &s.Jobs[i]
		c.name(jobs.Name, workloads, item)
		c.choice(jobs.Pool, pools, item, "pool")
		c.jobs(jobs, s, item)
		workloads, pods = append(workloads, jobs.Name), pods+jobs.Count*jobs.Pods
	}
	c.require(nodes <= maxNodes, v, "pools", "has more than the limit of %d nodes", maxNodes)
	c.require(pods <= maxPods, v, "workloads", "and jobs have more than the limit of %d pods", maxPods)
	var labels []string
	for i, item := range v.Get("labels").Items() {
		label := &s.Labels[i]
		label.Label = tidy(label.Label)
		c.require(label.Label != "" && !slices.Contains(labels, label.Label), item, "label", "must be a name that the trace gives a fault, and be listed once")
		c.choice(label.Name, playable(), item, "fault")
		c.sight(&label.Sight, label.Name != "", item)
		labels = append(labels, label.Label)
	}
	for i, item := range v.Get("faults").Items() {
		c.kind(&s.Faults[i], item)
		c.outage(&s.Faults[i], item)
		c.victims(s.Faults[i], s.Length, item)
	}
}

func (c *checker) pool(p *Pool, v *userfile.Value) {
	p.Kind = cmp.Or(strings.ToLower(p.Kind), "ecs")
	c.choice(p.Kind, slices.Sorted(maps.Keys(kinds)), v, "kind")
	c.within(p.Nodes, 1, maxNodes, v, "nodes")
	c.within(p.GPUs, 0, maxGPUs, v, "gpus")
	c.within(p.LocalDisks, 0, 64, v, "localDisks")
	c.within(p.HyperNode, 0, max(p.Nodes, 0), v, "hyperNode")
	c.require(p.HyperNode == 0 || kinds[p.Kind] == alibaba.Lingjun, v, "hyperNode", "needs kind: lingjun")
	c.require(!p.BMC || kinds[p.Kind] == provider.Other, v, "bmc", "needs kind: other")
	c.require(len(metavalidation.ValidateLabels(p.Labels, nil)) == 0, v, "labels", "has a key or a value that Kubernetes would refuse")
}

func (c *checker) workload(w Workload, v *userfile.Value) {
	c.within(int(w.Pods), 1, maxPods, v, "pods")
	c.within(int(w.GPUs), 0, maxGPUs, v, "gpus")
	c.within(int(w.Gang), 0, int(max(w.Pods, 0)), v, "gang")
	c.within(int(w.MinAvailable), 0, int(max(cmp.Or(w.Gang, w.Pods), 0)), v, "minAvailable")
}

func (c *checker) jobs(j *Jobs, s *Scenario, v *userfile.Value) {
	j.Pods, j.Count, j.Probation = cmp.Or(j.Pods, 1), cmp.Or(j.Count, 1), cmp.Or(strings.ToLower(j.Probation), heeds)
	c.within(j.Count, 1, maxPods, v, "count")
	c.choice(j.Probation, []string{heeds, ignores, refuses}, v, "probation")
	c.require(j.Runs == 0 || j.Runs >= Span(time.Hour), v, "runs", "must be at least 1h")
	c.require(j.Pool != "", v, "pool", "must name the pool that these jobs run in")
	shared := slices.ContainsFunc(s.Workloads, func(w Workload) bool { return w.Pool == "" || w.Pool == j.Pool })
	c.require(!shared, v, "pool", "can't have both jobs and workloads; give each workload another pool")
	if i := slices.IndexFunc(s.Pools, func(p Pool) bool { return p.Name == j.Pool }); i >= 0 {
		c.within(j.Pods, 1, s.Pools[i].Nodes, v, "pods")
		c.within(j.GPUs, 1, s.Pools[i].GPUs, v, "gpus")
	}
}

func (c *checker) sight(s *Sight, named bool, v *userfile.Value) {
	if s.SeenBy = strings.ToLower(s.SeenBy); s.SeenBy == "" {
		s.SeenBy = map[bool]string{true: byDetector, false: byNobody}[named]
	}
	c.choice(s.SeenBy, []string{byDetector, byAgent, byPeople, byNobody}, v, "seenBy")
	c.require(named || s.SeenBy != byDetector && s.SeenBy != byAgent, v, "fault", "must name what the detector sees")
}

func (c *checker) outage(f *Fault, v *userfile.Value) {
	f.Label = tidy(f.Label)
	if f.Lasts == 0 {
		c.require(f.Relapses == 0 && f.Sight == Sight{}, v, "lasts", "is needed for relapses, seenBy and seenAfter")
		return
	}
	c.sight(&f.Sight, f.Name != "" || f.Condition != "", v)
	c.require(f.Cure == "" && f.ReturnsAfter == 0 && f.Until == 0 && !f.fromCloud(), v, "lasts", "doesn't go with cure, returnsAfter, until or an event of the cloud")
	c.require(f.Relapses < 100, v, "relapses", "must be below 100%%")
}

// playable names the faults that a machine can have.
func playable() (names []string) {
	for _, d := range faults.Builtin() {
		if d.Owner != faults.ByNodemend {
			names = append(names, d.Name)
		}
	}
	return names
}

func (c *checker) kind(f *Fault, v *userfile.Value) {
	c.require((f.Name == "") != (f.Condition == "") || f.Lasts > 0 && f.Name == "", v, "fault", "must name a fault of the catalogue, or else condition one of your own, but not both")
	c.choice(f.Name, playable(), v, "fault")
	own := f.Condition == "" || validation.IsQualifiedName(f.Condition) == nil && !strings.Contains(f.Condition, ".") && faults.Builtin().Find(f.Condition) == nil
	c.require(own, v, "condition", "must be a Condition's type, with no dot, that the catalogue doesn't have")
	if status := v.Get("status"); status != nil && status.Kind == userfile.Bool {
		f.Status = map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[status.True()]
	}
	c.choice(string(f.Status), []string{"True", "False", "Unknown"}, v, "status")
	c.require(f.Condition != "" || f.Status == "" && f.Reason == "", v, "condition", "is needed for status and reason")
	c.require(len(f.Reason) <= 256, v, "reason", "is longer than the limit of 256 bytes")
	f.Cure = strings.ToLower(f.Cure)
	c.choice(f.Cure, slices.Sorted(maps.Keys(cures)), v, "cure")
	if f.fromCloud() {
		c.require(f.Cure == "" && f.ReturnsAfter == 0, v, "fault", "is an event of the cloud, which has no cure or returnsAfter")
		f.Harmless = f.Harmless || v.Get("harmless") == nil
	}
}

func (c *checker) victims(f Fault, length Span, v *userfile.Value) {
	ways := slices.DeleteFunc([]bool{f.Rate != 0, len(f.Nodes) > 0, f.Count != 0, f.Share != 0}, func(set bool) bool { return !set })
	if len(ways) != 1 {
		c.problems = append(c.problems, v.Problem("choose the nodes with one of rate, nodes, count and share"))
	}
	c.require(f.Rate >= 0, v, "rate", "can't be negative")
	c.within(f.Count, 0, maxNodes, v, "count")
	_, err := labels.Parse(f.Selector)
	c.require(err == nil, v, "selector", "must be a label selector such as team=training")
	c.require(f.Selector == "" || len(f.Nodes) == 0, v, "selector", "can't narrow a list of nodes; remove one of the two")
	c.require(!f.Together || f.Count != 0 || f.Share != 0, v, "together", "needs count or share")
	c.require(f.At < length, v, "at", "must be before the scenario's end, at %s", length)
	c.require(f.At >= length || f.At+f.Over <= length, v, "over", "runs past the scenario's end, at %s", length)
	c.require(f.Until == 0 || f.Until > f.At+f.window(length), v, "until", "counts from the scenario's start, and must be after the last node is struck")
}

func (f *Fault) name() string { return cmp.Or(f.Name, f.Condition, unnamed) }

// title is what people call it.
func (f *Fault) title() string { return cmp.Or(f.Label, f.name()) }

func (f *Fault) fromCloud() bool {
	d := faults.Builtin().Find(f.Name)
	return d != nil && (d.Owner == faults.ByECS || d.Owner == faults.ByLingjun)
}

// window is the time after At in which victims are struck.
func (f *Fault) window(length Span) Span {
	if f.Rate > 0 && f.Over == 0 {
		return length - f.At
	}
	return f.Over
}
