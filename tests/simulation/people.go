package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

func (r *run) editNode(name string, edit func(*corev1.Node)) {
	if r.Node(name) != nil {
		r.Cluster.EditNode(name, edit)
	}
}

// approve answers the questions that are on the nodes, by their labels.
func (r *run) approve() {
	for _, name := range r.names {
		for _, step := range []string{"cordon", "drain", "repair", "uncordon"} {
			if key := api.ApprovalLabelPrefix + step; r.Node(name) != nil && r.Node(name).Labels[key] == "inquiring" {
				r.note("approval", "someone approves the %s of %s", step, name)
				r.editNode(name, func(node *corev1.Node) { node.Labels[key] = "approved" })
			}
		}
	}
}

func (r *run) approveUnasked() {
	name := r.anyNode()
	r.note("approval unasked", "someone puts every approval label on %s", name)
	r.editNode(name, func(node *corev1.Node) {
		for _, step := range []string{"cordon", "drain", "repair", "uncordon"} {
			node.Labels[api.ApprovalLabelPrefix+step] = "approved"
		}
	})
}

func (r *run) request() {
	name := r.busyNode()
	request := api.Request{Verb: pick(r.dice, api.VerbRetry, api.VerbCancel, api.VerbHold, api.VerbRelease, api.VerbDismiss, api.VerbRepair)}
	if r.chance(0.05) {
		request.Verb = api.VerbRebaseline
	}
	switch request.Verb {
	case api.VerbDismiss:
		request.Fault = pick(r.dice, xid48, r.Status(name).Fault)
	case api.VerbRepair:
		request.Action = pick(r.dice, api.ActionReboot, api.ActionReboot, api.ActionManual, api.ActionPowerCycle, api.ActionReset, api.ActionJob)
		request.GPU = map[api.Action]string{api.ActionReset: r.Fleet.GPUSerial(name, 0)}[request.Action]
		request.Through.Job = map[api.Action]api.JobTemplate{api.ActionJob: "default/reboot"}[request.Action]
	default:
	}
	r.ask(name, request)
}

// ask writes a request about the plan that the person sees. Old ones stay, for the checker to read, while there is room.
func (r *run) ask(name string, request api.Request) {
	record := r.Record(name).DeepCopy()
	if record == nil {
		return
	}
	if len(record.Spec.Requests) == api.MaxRequests {
		// The command line makes room too. The checker reads the accepted ones, so the latest of those goes only if none was refused.
		answered := -1
		for i, old := range record.Spec.Requests {
			if answer := record.Status.AnswerTo(old.ID); answer != nil {
				if answered = i; !answer.Accepted {
					break
				}
			}
		}
		if answered < 0 {
			return
		}
		record.Spec.Requests = slices.Delete(record.Spec.Requests, answered, answered+1)
	}
	r.serial++
	request.ID = fmt.Sprint("r", r.serial)
	if plan := record.Status.OpenPlan(); plan != nil {
		request.Plan = plan.ID
	}
	r.note("request "+string(request.Verb), "someone asks of %s: %s", name, strings.TrimSpace(fmt.Sprint(request.Verb, " ", request.Fault, request.Action)))
	record.Spec.Requests = append(record.Spec.Requests, request)
	if _, err := r.Cluster.UpdatePlanSpec(context.Background(), record); err != nil {
		panic(err)
	}
}

func (r *run) toggleCordon() {
	r.editNode(pick(r.dice, r.anyNode(), r.busyNode()), func(node *corev1.Node) {
		node.Spec.Unschedulable = !node.Spec.Unschedulable
		r.note("cordon by another", "someone sets unschedulable=%t on %s", node.Spec.Unschedulable, node.Name)
	})
}

func (r *run) relabel() {
	name := r.busyNode()
	label := pick(r.dice,
		[2]string{machines.PoolLabel, "a"}, [2]string{machines.PoolLabel, "b"}, [2]string{teamLabel, "other"},
		[2]string{api.IgnoreLabel, "true"}, [2]string{"nvidia.com/gpu-driver-upgrade-state", "drain-required"},
		[2]string{"node-role.kubernetes.io/control-plane", ""})
	r.note("node relabelled", "someone labels %s %s=%s", name, label[0], label[1])
	r.editNode(name, func(node *corev1.Node) { node.Labels[label[0]] = label[1] })
	undo := func() {
		r.note("", "the label %s of %s is as before", label[0], name)
		r.editNode(name, func(node *corev1.Node) {
			delete(node.Labels, label[0])
			node.Labels[teamLabel] = team
		})
	}
	switch {
	case label[0] == machines.PoolLabel:
	case r.chance(0.15):
		r.chores = append(r.chores, undo)
	default:
		r.later(undo)
	}
}

func (r *run) deleteRecord() {
	name := r.busyNode()
	if record := r.Record(name); record != nil {
		r.note("record deleted", "someone deletes the RepairPlan %s", name)
		r.check.Forget(name, r.Fleet.ID(name))
		if err := r.Cluster.DeletePlan(context.Background(), record); err != nil {
			panic(err)
		}
	}
}

func (r *run) annotatePolicy(kind, key, value string) {
	if r.Cluster.AnnotatePolicy(context.Background(), policyName, map[string]string{key: value}) == nil {
		r.note(kind, "someone annotates the policy with %s=%q", key, value)
	}
}

func (r *run) pause() {
	r.annotatePolicy("pause", api.PausedAnnotation, "maintenance")
	r.later(func() { r.annotatePolicy("", api.PausedAnnotation, "") })
}

func (r *run) overrideFuse() {
	r.annotatePolicy("fuse overridden", api.FuseOverrideAnnotation, r.Now().Add(2*time.Minute).Format(time.RFC3339))
}

func (r *run) mendEverything() {
	for _, chore := range r.chores {
		chore()
	}
	r.Fleet.Deploy(r.workload())
	for _, name := range r.names {
		r.Fleet.Mend(name)
		if r.offByHand[name] {
			r.Fleet.Switch(name, true)
		}
		for _, pod := range r.Pods(name) {
			if pod.Labels["app"] == guarded {
				r.Cluster.DeletePod(pod.Namespace, pod.Name)
			}
		}
	}
	if stored := r.Policy(policyName); stored != nil && (len(stored.Spec.Windows) > 0 || stored.Spec.Budgets != api.Budgets{}) {
		spec := stored.Spec
		spec.Windows, spec.Budgets = nil, api.Budgets{}
		r.applyPolicy(spec)
	}
}

// answerEverything does what each record asks of a person, and cancels nothing.
func (r *run) answerEverything() {
	r.approve()
	for _, name := range r.names {
		status := r.Status(name)
		switch status.Reason {
		case api.Held, api.RepairPlanFailed, api.FaultRecurred, api.RepairUnconfirmed, api.ManualRepairNeeded, api.PolicyWithdrawn, api.Verifying:
			if request := r.wayBack(name, &status); request.Verb != "" && len(r.Record(name).Unanswered()) == 0 {
				r.ask(name, request)
			}
		case api.FuseOpen:
			r.overrideFuse()
		default:
		}
	}
}

// wayBack is what a person asks who has mended the machine. A node whose devices nodemend must remember is never rebaselined.
func (r *run) wayBack(name string, status *api.RepairPlanStatus) api.Request {
	for _, f := range status.Faults {
		if status.Reason != api.Verifying && f.State != api.Ended && f.Source != api.FromCloud && (f.Latched || status.Reason == api.PolicyWithdrawn) {
			return api.Request{Verb: api.VerbDismiss, Fault: f.Name}
		}
	}
	switch {
	case status.Plan.Verify.LacksDevices && !r.check.Remembers(name):
		return api.Request{Verb: api.VerbRebaseline}
	case status.Reason == api.Verifying:
		return api.Request{}
	}
	return api.Request{Verb: api.VerbRelease}
}
