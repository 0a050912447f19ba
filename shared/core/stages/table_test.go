package stages

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/actions"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/view"
	"github.com/nodemend/nodemend/shared/provider"
)

const xid48, maintenance = "NvidiaXID48Error", "SystemMaintenance.Reboot"

// scene is a plan to reboot for a GPU fault, on a node that is in service.
type scene struct {
	*view.View
	plan  *api.Plan
	fault *api.Fault
	rule  *api.Rule
}

type change func(*scene)

func newScene() *scene {
	now := time.Date(2031, 5, 6, 7, 0, 0, 0, time.UTC)
	p := policy.Compile(&api.RepairPolicy{Spec: api.RepairPolicySpec{Mode: api.Enforce, Rules: []api.Rule{{Faults: []string{"gpu", "node", "system"}}}}})
	v := &view.View{Name: "a", Now: now, Machine: provider.Identity{Actions: actions.Names()}, Node: &corev1.Node{Status: corev1.NodeStatus{
		NodeInfo: corev1.NodeSystemInfo{BootID: "first"}, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}}
	v.Owner.Policy = p
	v.Record = &api.RepairPlan{Status: api.RepairPlanStatus{
		Faults: []api.Fault{{Source: api.FromReport, State: api.Active, Due: true, BootID: "first"}},
		Plan:   &api.Plan{ID: "p", BootID: "first", Milestones: api.Milestones{Checked: v.Stamp()}},
	}}
	s := &scene{v, v.Plan(), &v.Status().Faults[0], &p.Spec.Rules[0]}
	planFor(xid48, api.RepairRule{})(s)
	return s
}

func planFor(fault string, repair api.RepairRule) change {
	return func(s *scene) {
		s.rule.Repair, s.fault.Name, s.plan.Fault, s.fault.Latched = repair, fault, fault, fault == xid48
		s.plan.Procedure = s.Handling(s.fault).Procedure
	}
}

func all(changes ...change) change {
	return func(s *scene) {
		for _, c := range changes {
			c(s)
		}
	}
}

func called(outcome api.CallOutcome) change {
	return all(isDrained, func(s *scene) { s.plan.Calls = []api.Call{{Action: s.plan.Action(), At: *s.Stamp(), Outcome: outcome}} })
}

func inPhase(phase faults.Phase) change {
	return all(planFor(maintenance, api.RepairRule{}), func(s *scene) {
		s.fault.Source, s.fault.Event, s.plan.EventID = api.FromCloud, &api.CloudEvent{ID: "e", Phase: string(phase)}, "e"
	})
}

// ledBy makes the node the second of a hypernode, whose first has that plan.
func ledBy(leader *api.Plan) change {
	return func(s *scene) {
		s.plan.HyperNode = &api.HyperNode{ID: "h", Nodes: []string{"leader", "a"}}
		s.Siblings = []*api.RepairPlan{{ObjectMeta: metav1.ObjectMeta{Name: "leader"}, Status: api.RepairPlanStatus{Plan: leader}}}
		if leader != nil {
			leader.ID, leader.Fault, leader.HyperNode = "l", s.plan.Fault, s.plan.HyperNode
		}
	}
}

var (
	hasSlot change = func(s *scene) {
		s.plan.Slot, s.plan.Milestones.Admitted = &api.Slot{Confirmed: true, ForDrain: true}, s.Stamp()
	}
	isCordoned = all(hasSlot, func(s *scene) {
		marks.Cordon(s.Node, s.plan.ID)
		s.plan.Cordon, s.plan.Milestones.Cordoned = api.CordonOurs, s.Stamp()
	})
	isDrained         = all(isCordoned, func(s *scene) { s.plan.Milestones.Drained = s.Stamp() })
	isRepaired change = func(s *scene) { s.plan.Milestones.Repaired = s.Stamp() }
	isSent            = called(api.CallAccepted)
	isVerified        = all(isSent, isRepaired, newBoot, faultEnds, func(s *scene) { s.plan.Milestones.Verified = s.Stamp() })
	isFailed   change = func(s *scene) { s.plan.Failure = "it failed" }
	isAsked    change = func(s *scene) { s.plan.PersonAsked = true }
	commits           = all(isDrained, func(s *scene) { s.plan.CommittedTo = "l" })
	newBoot    change = func(s *scene) { s.Node.Status.NodeInfo.BootID, s.fault.BootID = "second", "second" }
	faultEnds  change = func(s *scene) { s.fault.State = api.Ended }
	policyGoes change = func(s *scene) { s.Owner.Policy = nil }
	hoursPass  change = func(s *scene) { s.Now = s.Now.Add(2 * time.Hour) }
	escalated  change = func(s *scene) { s.plan.Escalated = true }
	byHand            = planFor(xid48, api.RepairRule{Action: api.ActionManual})
	byJob             = planFor(xid48, api.RepairRule{Action: api.ActionJob, Job: "ops/mend"})
	byCommand         = planFor("RuntimeOffline", api.RepairRule{AllowReboot: true})
)

// cases has one for each row: a stage, what is so, and the stage at which the plan then comes to rest.
var cases = map[string]struct {
	from  api.Stage
	given change
	rests api.Stage
}{
	"a person holds the node":                         {draining, all(isCordoned, func(s *scene) { s.plan.Hold = &api.Holder{} }), held},
	"the person gives it back":                        {held, all(isCordoned, func(s *scene) { s.plan.Ending = &api.Ending{Check: api.CheckFull} }), verifying},
	"a policy is back, or no fault keeps the node":    {withdrawn, all(isCordoned, func(s *scene) { s.plan.Slot = nil }), pending},
	"the intent to call is written":                   {drained, called(api.CallIntended), calling},
	"the call is taken":                               {calling, isSent, awaiting},
	"the call is refused, lost or given up":           {calling, called(api.CallLost), drained},
	"a Job or a service is still at work":             {failed, all(byJob, isSent, isFailed), awaiting},
	"the node commits to its hypernode's leader":      {drained, all(ledBy(&api.Plan{}), commits), committed},
	"the hypernode's repair has begun":                {committed, all(ledBy(&api.Plan{Calls: []api.Call{{Outcome: api.CallAccepted}}}), commits), verifying},
	"the leader calls it off":                         {committed, all(ledBy(nil), commits), verifying},
	"the repair has ended, failed or been given up":   {awaiting, all(isSent, isRepaired), verifying},
	"a command has failed, and a reboot may follow":   {awaiting, all(byCommand, isSent, escalated), drained},
	"the node is verified, or a person wants it back": {failed, all(isVerified, isFailed), returning},
	"the node has joined again":                       {returning, all(isSent, isRepaired), verifying},
	"the repair or the verification has failed":       {verifying, all(isSent, isRepaired, isFailed), failed},
	"a person releases or retries it":                 {failed, all(isSent, isFailed, func(s *scene) { s.plan.Ending = &api.Ending{Check: api.CheckFull} }), verifying},
	"a person is asked for the repair":                {drained, all(byHand, isDrained, isAsked), awaitingPerson},
	"the rule no longer leaves it to a person":        {awaitingPerson, all(isDrained, isAsked), drained},
	"its slot is confirmed":                           {pending, hasSlot, admitted},
	"it gives up its slot":                            {draining, all(isCordoned, func(s *scene) { s.plan.Slot = nil }), pending},
	"the node is cordoned, and its machine fit":       {admitted, isCordoned, draining},
	"the rule now asks for a cordon or an inspection": {drained, hasSlot, admitted},
	"no pod is left to wait for":                      {draining, isDrained, drained},
	"a pod has landed":                                {drained, isCordoned, draining},

	"the call's effect shows":                                   {calling, all(called(api.CallIntended), newBoot, faultEnds), verifying},
	"a Job or a service gives no result in time":                {awaiting, all(byJob, isSent, hoursPass), failed},
	"someone else repairs a node that is still in service":      {pending, newBoot, returning},
	"someone else repairs the node":                             {draining, all(isCordoned, inPhase(faults.Executing)), verifying},
	"the provider gives up its work":                            {verifying, all(inPhase(faults.Failed), isSent, isRepaired), failed},
	"a repair by hand didn't help":                              {verifying, all(byHand, isDrained, isAsked, isRepaired, newBoot), awaitingPerson},
	"a GPU fault is back after the repair":                      {verifying, all(isSent, isRepaired, newBoot), failed},
	"the reboot after a command is no longer called for":        {drained, all(byCommand, isSent, escalated, faultEnds), verifying},
	"the node has a new boot, or a command is past its time":    {awaiting, all(byCommand, isSent, hoursPass), verifying},
	"a command hasn't healed the node, and a reboot may follow": {verifying, all(byCommand, isSent, isRepaired, hoursPass), drained},
	"pods have the GPUs that its health check needs": {verifying, all(isCordoned, isRepaired, newBoot, faultEnds, func(s *scene) {
		s.plan.Procedure.ProofJob, s.plan.Verify.Empties = "default/check", true
	}), draining},
	"a reboot makes it one incident too many": {drained, all(byCommand, isSent, func(s *scene) {
		s.plan.Escalated, s.plan.CreatedAt = true, *s.Stamp()
		s.Status().Incidents = []api.Incident{{ID: "1", At: *s.Stamp(), EndedAt: s.Stamp()}, {ID: "2", At: *s.Stamp(), EndedAt: s.Stamp()}}
	}), failed},
	"the node is unwell again before its uncordon":       {returning, all(isVerified, func(s *scene) { s.Node.Status.Conditions = nil }), verifying},
	"someone uncordons the node before its repair":       {draining, all(isCordoned, func(s *scene) { s.Node.Spec.Unschedulable = false }), returning},
	"its policy goes while the node is in service":       {pending, policyGoes, returning},
	"its policy goes, and the repair was only asked for": {draining, all(planFor(faults.Requested, api.RepairRule{}), isCordoned, policyGoes, func(s *scene) { s.plan.Procedure.Action = api.ActionReboot }), verifying},
	"its policy goes while a fault keeps the node":       {draining, all(isCordoned, policyGoes), withdrawn},
	"a fault that keeps returning is isolated":           {drained, all(isDrained, func(s *scene) { s.plan.Recurrence = "it came back" }), failed},
	"the fault ends before the repair":                   {draining, all(isCordoned, faultEnds), verifying},
	"the provider says that its event failed":            {draining, all(isCordoned, inPhase(faults.Failed)), failed},
	"another node of the hypernode drops out":            {draining, all(isCordoned, ledBy(nil)), verifying},
	"its reboot could lose data": {pending, func(s *scene) {
		s.Status().Faults = append(s.Status().Faults, api.Fault{Name: faults.LingjunRepair, State: api.Active, LeftToPerson: true, Event: &api.CloudEvent{Phase: "Inquiring"}})
	}, failed},
	"the repair didn't help, and the rule has another":               {failed, all(planFor(xid48, api.RepairRule{Actions: []api.Action{api.ActionReboot, api.ActionManual}}), isSent, isFailed), verifying},
	"its slot was for no drain, and must be confirmed under the cap": {draining, all(isCordoned, func(s *scene) { s.plan.Slot.ForDrain = false }), pending},
}

func TestEachTransition(t *testing.T) {
	require.Len(t, cases, len(Table))
	for _, row := range Table {
		t.Run(row.When, func(t *testing.T) {
			c, s := cases[row.When], newScene()
			require.NotNil(t, c.given, "the row needs a case")
			c.given(s)
			s.plan.Stage = c.from
			first := applicable(s.View, Table)
			require.NotNil(t, first)
			require.Equal(t, row.When, first.When)
			Move(s.View)
			assert.Equal(t, c.rests, s.plan.Stage)
			assert.Nil(t, applicable(s.View, Table), "it has come to rest")
		})
	}
}

func TestACallWithNoAnswerKeepsItsStageWhateverElseHappens(t *testing.T) {
	s := newScene()
	all(called(api.CallIntended), faultEnds, policyGoes, hoursPass)(s)
	s.plan.Stage, s.Node.Spec.Unschedulable = calling, false
	Move(s.View)
	assert.Equal(t, calling, s.plan.Stage)
	task, _ := Next(s.View)
	assert.Equal(t, view.KeepCordon, task)
}
