package simulation

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/world"
)

// note adds a line to the trace, and counts it unless kind is empty.
func (r *run) note(kind, format string, args ...any) {
	if kind != "" {
		r.result.Seen[kind]++
	}
	r.result.Trace = append(r.result.Trace, fmt.Sprintf("%9.3f  ", r.Now().Sub(world.Epoch).Seconds())+fmt.Sprintf(format, args...))
}

// nameOf puts its node's name to a machine's id.
func (r *run) nameOf(machine string) string {
	if i := slices.IndexFunc(r.names, func(name string) bool { return r.Fleet.ID(name) == machine }); i >= 0 {
		return machine + " of " + r.names[i]
	}
	return machine
}

// Story tells a failed seed's story, and how to play it again.
func (r Result) Story() string {
	return fmt.Sprintf("%s\n\nseed %d: %v\nTo replay it: make soak SEEDS=1 FIRST_SEED=%d", strings.Join(r.Trace, "\n"), r.Seed, r.Violation, r.Seed)
}

// narrator puts each change that a reader would care about in the trace.
type narrator struct {
	*run
	shown map[string]string
	told  map[string]int64
}

func newNarrator(r *run) narrator { return narrator{r, map[string]string{}, map[string]int64{}} }

func (n narrator) by() string {
	if pass := n.actor(); pass != nil {
		return " (" + pass.Name + ")"
	}
	return ""
}

func (n narrator) show(kind, subject, state string) {
	if n.shown[subject] != state {
		n.shown[subject] = state
		n.note(kind, "    %s: %s%s", subject, state, n.by())
	}
}

func (n narrator) ObserveNode(name string, node *corev1.Node) {
	if node == nil {
		n.show("", "Node "+name, "gone")
		return
	}
	boot := node.Status.NodeInfo.BootID
	state := []string{"boot " + boot[max(0, len(boot)-2):]}
	if node.Spec.Unschedulable {
		state = append(state, "cordoned")
	}
	if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key != api.ProbationKey }) {
		state = append(state, "fenced")
		n.result.Seen["fence"]++
	}
	for _, condition := range node.Status.Conditions {
		if (condition.Status == corev1.ConditionTrue) != (condition.Type == corev1.NodeReady) {
			state = append(state, fmt.Sprint(condition.Type, "=", condition.Status))
		}
	}
	for key, value := range node.Labels {
		if strings.HasPrefix(key, api.ApprovalLabelPrefix) {
			state = append(state, key+"="+value)
		}
	}
	slices.Sort(state[1:])
	n.show("", "Node "+name, strings.Join(state, ", "))
}

func (n narrator) ObservePlan(name string, record *api.RepairPlan) {
	if record == nil {
		delete(n.told, name)
		n.show("", "record "+name, "gone")
		return
	}
	status := &record.Status
	for _, entry := range status.Timeline {
		if entry.Seq > n.told[name] {
			n.told[name] = entry.Seq
			n.note("", "    %s says %s: %s", name, entry.Reason, entry.Message)
		}
	}
	state := fmt.Sprint(status.Phase, " ", status.Reason)
	if plan := status.OpenPlan(); plan != nil {
		state = fmt.Sprintf("plan %s for %s, %s at %s, %s", plan.ID, plan.Fault, status.Phase, status.Step, status.Reason)
		if plan.Slot != nil {
			state += fmt.Sprintf(", slot in %s (confirmed: %t)", status.SlotPool, plan.Slot.Confirmed)
		}
		if call := plan.LastCall(); call != nil {
			state += fmt.Sprint(", ", call.Action, " ", call.Outcome)
		}
	}
	if status.Power != nil {
		state += fmt.Sprint(", power ", status.Power.Stage)
	}
	kind := "reason " + string(status.Reason)
	if status.Reason == api.RepairPlanCompleted {
		kind = "plan " + string(status.Phase)
	}
	if status.Reason != "" {
		n.show(kind, "record "+name, state)
	}
}

func (n narrator) ObservePolicy(name string, policy *api.RepairPolicy) {
	if policy == nil {
		return
	}
	for _, pool := range policy.Status.Pools {
		n.show("", "pool "+name+"/"+pool.Name, fmt.Sprintf("%d nodes, %d slots, fuse %s", pool.Size, pool.Slots, pool.Fuse))
	}
}
