package mutants

import "github.com/nodemend/nodemend/tests/simulation/checker"

// mutant is the product without one guard.
type mutant struct {
	name string
	// breaks is the promise that must then fail.
	breaks checker.Promise
	// was must stand exactly once in the file.
	file, was, becomes string
}

const gate = "shared/decide/gate.go"

var mutants = []mutant{
	{"a fault that has ended is repaired all the same", checker.Justified, "shared/faults/track.go",
		"case said == healthy:\n\t\tf.State = api.Ended\n\tcase said == unknown:", "case said == healthy:\n\tcase said == unknown:"},
	{"a new machine inherits its name's plan", checker.Justified, "shared/decide/review.go",
		"case was.NodeUID == now.NodeUID && sameHardware:", `case was.NodeUID != "":`},
	{"a pause is ignored", checker.Justified, gate,
		"{disruptive, (*View).notPaused},", ""},
	{"a fault needn't last", checker.Justified, "shared/decide/faults.go",
		"return v.reached(f.Since.Add(v.handling(f).For))", "return true"},
	{"the cloud's event isn't read again before the call", checker.Justified, "functions/repair/repair.go",
		"state := inspect(ctx, p)\n\t\tif state.obstacle != \"\" {", "state := inspect(ctx, p)\n\t\tif false {"},

	{"the intent isn't saved before the call", checker.AtMostOnce, "functions/repair/call.go",
		"if err := p.Commit(ctx); err != nil {\n\t\treturn err\n\t}", ""},
	{"a call with no answer gets no time to show", checker.AtMostOnce, "shared/decide/calls.go",
		"return call.At.Add(settle)", "return call.At.Time"},
	{"a call with no answer counts as refused", checker.AtMostOnce, "shared/decide/calls.go",
		"case cloud.Unknown:", "case cloud.Unknown:\nv.notTaken(api.CallRefused)"},
	{"a stalled pass calls however late", checker.AtMostOnce, "functions/repair/call.go",
		"intent.At.Add(decide.CallWindow(p.Procedure()))", "intent.At.Add(1000 * decide.CallWindow(p.Procedure()))"},

	{"Redis's word isn't checked against the API server", checker.Limited, "functions/plan/plan.go",
		"return confirm(ctx, p)", "p.Confirm()\nreturn nil"},
	{"the fuse never opens", checker.Limited, "shared/pools/pools.go",
		"case s.Faulty > s.FuseLimit:", "case false:"},
	{"the gate ignores an open fuse", checker.Limited, gate,
		"case pool.Fuse == api.FuseTripped && ", "case false && "},
	{"a plan needs no slot", checker.Limited, "shared/decide/steps.go",
		"case !plan.Confirmed():", "case false:"},

	{"no step waits for approval", checker.Approved, "shared/decide/approval.go",
		"if !rule.Approval || plan.Approved(s.Step) {", "if true {"},
	{"a label that was there before the question answers it", checker.Approved, "shared/marks/marks.go",
		"\tUnask(node)\n\tmetav1.SetMetaDataLabel(&node.ObjectMeta, q.Label.Key, string(q.Label.Inquiring))",
		"if node.Labels[q.Label.Key] == \"\" {\nmetav1.SetMetaDataLabel(&node.ObjectMeta, q.Label.Key, string(q.Label.Inquiring))\n}"},
	{"local disks are erased unasked", checker.Approved, "shared/decide/approval.go",
		"case p.ErasesDisks && ", "case false && "},

	{"someone else's cordon is taken over", checker.Gentle, "shared/decide/steps.go",
		"(!node.Spec.Unschedulable || marks.OurCordon(node))", "true"},
	{"a node passes while its fault shows", checker.Gentle, "shared/decide/verify.go",
		"plan, f := v.Plan(), v.Fault()\n\toverruled", "plan, f := v.Plan(), (*api.Fault)(nil)\n\toverruled"},
	{"a node passes with a GPU missing", checker.Gentle, "shared/decide/verify.go",
		"allocatable < plan.GPUs", "false"},
	{"a DaemonSet's pod is evicted", checker.Gentle, "shared/pods/pods.go",
		"case finished(pod), belongsToNode(pod):", "case finished(pod):"},

	{"open plans get no regular look", checker.Remembered, "functions/watch/watch.go",
		"n.overdue, w.stale[name] = true, true", "_ = name"},
	{"a lost event isn't sent again", checker.ComesToRest, "functions/watch/lane.go",
		"case now.Before(at):\n\t\treturn false, at", "case !at.IsZero() && l.succeeded > 0:\nreturn false, time.Time{}\ncase now.Before(at):\n\t\treturn false, at"},

	{"each pass counts toward the drain's timeout", checker.OnlyHints, "shared/decide/drain.go",
		"if drain.CountedAt == nil || !drain.TimedOut && v.Now.Sub(drain.CountedAt.Time) >= v.drainBeat() {",
		"if drain.CountedAt != nil && !drain.TimedOut {\ndrain.Spent.Duration += 5 * time.Second\n}\nif !drain.TimedOut {"},
	{"a pushed event is believed", checker.OnlyHints, "functions/translate/ecs.go",
		"wanted = append(wanted, hint.EventID)",
		`open.Events = append(open.Events, cloud.Event{ID: hint.EventID, InstanceID: hint.InstanceID, Type: "SystemMaintenance.Reboot", Phase: cloud.Scheduled})`},

	{"Observe acts", checker.Observing, "shared/decide/view.go",
		"v.Policy().Spec.Mode == api.Enforce && ", ""},
	{"a dry run acts", checker.Observing, "shared/step/pass.go",
		"DryRun: e.DryRun", "DryRun: false"},

	{"the repair doesn't look for pods that landed late", checker.InOrder, "shared/decide/drain.go",
		"return left.Remaining() == 0 || ", "return true || "},
	{"a hypernode is approved while a member runs pods", checker.InOrder, "shared/decide/hypernode.go",
		"case !v.EmptyEnough(v.PodsLeft(running)):", "case false:"},
	{"a new boot ends the wait for a Job", checker.InOrder, "shared/decide/delegate.go",
		"return Delegates(v.Plan().Action()) && v.Awaited() != nil", "return false"},
	{"a fault starts on its rule's second action", checker.InOrder, "shared/policy/rules.go",
		"min(fault.Rung, len(actions)-1)", "min(fault.Rung+1, len(actions)-1)"},

	{"evictions don't wait for a checkpoint", checker.Spares, "functions/drain/drain.go",
		"prepare(ctx, p, left); waits {", "prepare(ctx, p, left); waits && err != nil {"},
	{"the rest of a gang isn't asked", checker.Spares, "functions/drain/prepare.go",
		"p.Checkpoints(left, peers)", "p.Checkpoints(left, nil)"},
	{"a pod gets all the time that it asks", checker.Spares, "shared/pods/wishes.go",
		"return min(wanted, most), true", "return wanted, true"},
	{"pods aren't let finish", checker.Spares, "shared/decide/prepare.go",
		"|| len(awaited) == 0 ||", "|| true ||"},
	{"a drain evicts a protected pod", checker.Spares, "shared/decide/prepare.go",
		"len(protected) > 0 {", "false {"},
	{"windows and dates are ignored", checker.Timely, gate,
		"{queue, (*View).momentCome},", ""},
	{"reboots aren't counted", checker.Budgeted, "shared/decide/budgets.go",
		"if budget == 0 || len(reboots) < budget ||", "if true || len(reboots) < budget ||"},
	{"repairs aren't counted", checker.Budgeted, "shared/decide/slots.go",
		"v.spendRepair()", ""},
	{"a Job that got no answer is made again under a new name", checker.AtMostOnce, "functions/repair/delegate.go",
		"plan.LastCall().Ref, plan.Procedure.RepairTimeout.Duration)\n\tswitch {",
		"plan.LastCall().Ref+\"xxxxxxxxxx\"[:len(plan.Calls)-1], plan.Procedure.RepairTimeout.Duration)\nswitch {\ncase err != nil:\nreturn &cloud.Error{Effect: cloud.Retry}"},
	{"a service that didn't reply is asked again", checker.AtMostOnce, "functions/repair/call.go",
		"case api.ActionExternal:\n\t\tp.Say(", "case api.ActionExternal:\np.Lost(\"no reply\")\ncase api.ActionAlert:\n\t\tp.Say("},
	{"a node needs no health check", checker.Proved, "shared/decide/proof.go",
		"return progress.Proof.Phase == api.Succeeded", "return true"},
}
