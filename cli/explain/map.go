package explain

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
)

// Area is the nodes of one pool.
type Area struct {
	// Pool is empty for the nodes that no policy manages.
	Pool   string  `json:"pool"`
	Groups []Group `json:"groups"`
	// Unavailable are those that are cordoned or not Ready, for whatever reason.
	Unavailable []string `json:"unavailable,omitempty"`
	// Probation are those that were repaired lately, and are marked as less reliable.
	Probation []string `json:"probation,omitempty"`
}

// Group is the members of a hypernode, or else the rest of a pool.
type Group struct {
	HyperNode string   `json:"hyperNode,omitempty"`
	Nodes     []string `json:"nodes"`
}

// Map places every Node, and every deleted one whose plan is open, in an order that faults don't change.
func Map(f Facts) []Area {
	hyperNodes := f.hyperNodes()
	names := slices.Collect(maps.Keys(f.Nodes))
	for name, record := range f.Records {
		if f.Nodes[name] == nil && record.Status.OpenPlan() != nil {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, byNumber)
	groups, unavailable, probation := map[string]map[string][]string{}, map[string][]string{}, map[string][]string{}
	for _, name := range names {
		var pool string
		if owner, label := f.placeOf(name); owner != nil {
			pool = poolName(owner.Name, label)
		}
		if groups[pool] == nil {
			groups[pool] = map[string][]string{}
		}
		groups[pool][hyperNodes[name]] = append(groups[pool][hyperNodes[name]], word(name))
		if node := f.Nodes[name]; node == nil || node.Spec.Unschedulable || !faults.IsReady(node) {
			unavailable[pool] = append(unavailable[pool], word(name))
		}
		if node := f.Nodes[name]; node != nil && marks.OnProbation(node) {
			probation[pool] = append(probation[pool], word(name))
		}
	}
	areas := []Area{}
	for _, pool := range slices.SortedFunc(maps.Keys(groups), emptyLast) {
		area := Area{Pool: pool, Unavailable: unavailable[pool], Probation: probation[pool]}
		for _, id := range slices.SortedFunc(maps.Keys(groups[pool]), emptyLast) {
			area.Groups = append(area.Groups, Group{word(id), groups[pool][id]})
		}
		areas = append(areas, area)
	}
	return areas
}

// hyperNodes knows a node's hypernode only from the cloud's events, since no label names it.
func (f Facts) hyperNodes() map[string]string {
	ids := map[string]string{}
	for name, record := range f.Records {
		if plan := record.Status.Plan; plan != nil && plan.HyperNode != nil && plan.Machine.ProviderID == record.Status.Machine.ProviderID {
			ids[name] = plan.HyperNode.ID
		}
		for _, fault := range record.Status.Faults {
			if fault.Event != nil && fault.Event.HyperNode != nil {
				ids[name] = fault.Event.HyperNode.ID
			}
		}
	}
	return ids
}

// byNumber puts gpu-2 before gpu-10.
func byNumber(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), cmp.Compare(a, b))
}

func emptyLast(a, b string) int {
	if a == "" || b == "" {
		return len(b) - len(a)
	}
	return byNumber(a, b)
}
