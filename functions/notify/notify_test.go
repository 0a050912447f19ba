package notify

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/sim/memcluster"
)

func TestRepeatedEventsRepeatNothing(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Webhook})
	w.happen("gpu-1", api.GPUFaultDetected, "Xid 48")
	w.happen("gpu-1", api.ApprovalRequired, "May it reboot?")
	for range 5 {
		w.updated("gpu-1")
		w.updated("no-such-node")
		w.tick()
	}
	assert.Len(t, robot.take(), 2)
	assert.True(t, events.Rejected(w.handle(events.PlanUpdated, "../secrets")))
	assert.True(t, events.Rejected(w.handle(events.StepDrain, "gpu-1")))
}

func TestAStormStaysWithinTheRateLimitWithEveryRequestForApproval(t *testing.T) {
	for _, kind := range chats {
		t.Run(string(kind), func(t *testing.T) {
			w := newWorld(t)
			robot := w.add(Receiver{Kind: kind})
			start := w.now
			for i := range 200 {
				node := fmt.Sprintf("cn-hangzhou.10.0.0.%d", i)
				w.happen(node, api.GPUFaultDetected, "GPU 3 has a double-bit ECC error")
				w.happen(node, api.RepairPlanCreated, "The node will be drained and rebooted.")
				w.happen(node, api.ApprovalRequired, "The reboot waits for approval.")
				w.pass(300 * time.Millisecond)
			}
			w.pass(5 * time.Minute)

			messages := robot.got
			all := robot.takeAll()
			for i := range 200 {
				node := fmt.Sprintf(`cn-hangzhou\.10\.0\.0\.%d\s`, i)
				assert.Regexp(t, "nodemend approve "+node, all)
			}
			assert.Equal(t, 200, strings.Count(all, "nodemend approve "), "each once")
			for _, m := range messages {
				if strings.Contains(m.text, "nodemend approve ") {
					assert.LessOrEqual(t, m.at.Sub(start), 2*time.Minute)
					assert.Regexp(t, `^\[nodemend\] (ACTION NEEDED|Digest.*\n\nACTION NEEDED)`, m.text)
				}
			}
			assert.Zero(t, w.env.Redis.HLen(t.Context(), "nodemend:notify:{"+string(kind)+"}:outbox").Val())
			t.Logf("%d messages, the last after %s", len(messages), messages[len(messages)-1].at.Sub(start))
		})
	}
}

func TestADigest(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Feishu})
	for i := range 6 {
		w.write(fmt.Sprint("gpu-", i), api.GPUFaultDetected, "Xid 48")
	}
	w.write("gpu-3", api.RepairPlanFailed, "The cloud said no.")
	w.write("gpu-4", api.ApprovalRequired, "May it reboot?")
	w.write("gpu-5", api.ApprovalRequired, "May it reboot?")
	w.tick()
	assert.Equal(t, []string{`[nodemend] Digest. Nodes: 6. Waiting for a person: 3.

ACTION NEEDED - repair failed - fault NvidiaXID48Error, pool training/np-1
nodemend why gpu-3

ACTION NEEDED - approval required (repair) - fault NvidiaXID48Error, pool training/np-1
nodemend approve gpu-4
nodemend approve gpu-5

GPU fault - fault NvidiaXID48Error, pool training/np-1
gpu-0, gpu-1, gpu-2, gpu-3, gpu-4, gpu-5

For one node's story and commands: nodemend why NODE`}, robot.take())
}

func TestRoutineNewsLeavesRoomForARequest(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: DingTalk})
	for i := range 40 {
		w.happen(fmt.Sprint("gpu-", i), api.GPUFaultDetected, "Xid 48")
	}
	robot.take()
	w.happen("gpu-7", api.ApprovalRequired, "May it reboot?")
	assert.Contains(t, robot.takeAll(), "nodemend approve gpu-7")
}

func TestReceiversWithOneURLShareItsLimit(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: DingTalk})
	w.config.Receivers = append(w.config.Receivers, w.config.Receivers[0], w.config.Receivers[0])
	for i := range 30 {
		w.happen(fmt.Sprint("gpu-", i), api.ApprovalRequired, "May it reboot?")
	}
	w.pass(3 * time.Minute)
	assert.Equal(t, 90, strings.Count(robot.takeAll(), "nodemend approve "))
}

func TestAReceiverThatWasDownGetsWhatItMissed(t *testing.T) {
	w := newWorld(t)
	down, up := w.add(Receiver{Kind: DingTalk, Mention: []string{"all"}, EveryStep: true}), w.add(Receiver{Kind: Webhook})
	down.down = true
	w.happen("gpu-1", api.GPUFaultDetected, "Xid 48")
	w.happen("gpu-1", api.ApprovalRequired, "May it reboot?")
	w.happen("gpu-2", api.ApprovalRequired, "May this one?")
	assert.Len(t, up.take(), 3, "the others don't wait")
	assert.Equal(t, 1, down.attempts, "nor does each pass")
	w.pass(20 * time.Minute)
	w.happen("gpu-1", api.RepairPlanCompleted, "The node is back.")
	w.pass(3 * time.Hour)
	assert.NotContains(t, w.log.String(), token)

	down.down = false
	w.pass(time.Minute)
	assert.Equal(t, []string{`[nodemend] ACTION NEEDED - gpu-2: approval required (repair), waiting for 3h21m
fault NvidiaXID48Error, pool training/np-1
May this one?
nodemend approve gpu-2  # see what the step will do, then let it run
nodemend hold gpu-2 --reason investigating  # take the node yourself: it stays cordoned and uses no slot
nodemend cancel gpu-2  # give up: lift nodemend's cordon without verifying the node, and leave the fault to you

gpu-1: GPU fault (2026-03-02 03:00 UTC)
fault NvidiaXID48Error, pool training/np-1
Xid 48

gpu-1: approval required (repair) (2026-03-02 03:00 UTC, no longer waiting)
May it reboot?

gpu-1: plan ended (2026-03-02 03:20 UTC)
The node is back.`}, down.take())
}

func TestAFullOutboxLosesNothingThatTheTimelinesKeep(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Alertmanager})
	robot.down = true
	const nodes, entries = 90, 60
	for i := range nodes {
		node := fmt.Sprint("gpu-", i)
		w.write(node, api.GPUFaultDetected, "Xid 48")
		w.edit(node, func(status *api.RepairPlanStatus) {
			for entry := status.Timeline[0]; len(status.Timeline) < entries; status.Timeline = append(status.Timeline, entry) {
				entry.Seq++
			}
		})
		w.updated(node)
	}
	assert.Less(t, w.env.Redis.HLen(t.Context(), "nodemend:notify:{alertmanager}:outbox").Val(), int64(maxOutbox+entries))
	robot.down = false
	w.pass(2 * time.Minute)
	assert.Equal(t, nodes*entries, strings.Count(robot.takeAll(), "GPUFaultDetected"))
}

func TestWhatNeedsAPersonIsRepeatedUntilItDoesNot(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Slack, Mention: []string{"U01"}})
	w.pass(20 * time.Second)
	w.happen("gpu-1", api.RepairPlanFailed, "The node never came back.")
	w.pass(time.Hour)
	var times []string
	for _, m := range robot.got {
		times = append(times, m.at.Format("15:04"))
		assert.Contains(t, m.text, "nodemend retry gpu-1")
		assert.Contains(t, m.text, "<@U01>")
	}
	assert.Equal(t, []string{"03:00", "03:16", "03:31", "03:46"}, times)
	assert.Contains(t, robot.take()[3], "repair failed, waiting for 45m")

	// No entry and no event tells of this.
	w.edit("gpu-1", func(status *api.RepairPlanStatus) { status.Reason = api.Verifying })
	w.pass(time.Hour)
	assert.Empty(t, robot.take())
}

func TestADeletedRecordIsForgotten(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Webhook})
	remove := func() {
		record, err := w.cluster.Plan(t.Context(), "gpu-1")
		require.NoError(t, err)
		require.NoError(t, w.cluster.DeletePlan(t.Context(), record))
	}
	w.happen("gpu-1", api.GPUFaultDetected, "the first machine")
	remove()
	w.happen("gpu-1", api.ApprovalRequired, "the second machine")
	assert.Len(t, robot.take(), 2, "a new record starts at its own first entry")
	remove()
	w.pass(time.Hour)
	assert.Empty(t, robot.take())
	assert.Equal(t, []string{"nodemend:notify:{webhook}:state"}, w.env.Redis.Keys(t.Context(), "*").Val())
}

func TestWithNoRightToTheNotebookAnEmptyRedisReplaysOpenPlansAndTheLastHour(t *testing.T) {
	w := newWorld(t)
	w.config.Notebook = forbidden{}
	robot := w.add(Receiver{Kind: Webhook})
	w.happen("old", api.RepairPlanCompleted, "long over")
	w.happen("open", api.RepairPlanCreated, "still at work")
	w.pass(2 * time.Hour)
	w.happen("recent", api.RepairPlanCompleted, "just over")
	w.pass(time.Minute)
	robot.take()

	w.flushRedis()
	w.pass(30 * time.Minute)
	got := robot.take()
	require.Len(t, got, 2)
	assert.Contains(t, got[0], "still at work")
	assert.Contains(t, got[1], "just over")
	assert.Contains(t, w.log.String(), "may be repeated")
}

func TestAnOverrunTimelineIsOwnedUp(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Webhook, MinSeverity: Critical})
	w.happen("gpu-1", api.RepairPlanCreated, "begun")
	w.write("gpu-1", api.ApprovalRequired, "May it reboot?")
	for range 66 {
		w.write("gpu-1", api.GPUFaultDetected, "Xid 48")
	}
	w.updated("gpu-1")
	got := robot.take()
	require.Len(t, got, 2)
	assert.Contains(t, got[0], "nodemend approve gpu-1", "the status still says what is needed")
	assert.Contains(t, got[1], "3 entries left the timeline unsent")
}

func TestALostEventOnlyDelaysItsAlert(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Webhook})
	w.tick()
	w.write("gpu-1", api.GPUFaultDetected, "Xid 48")
	before := len(w.cluster.Requests())
	w.pass(sweepEvery - time.Minute)
	for _, request := range w.cluster.Requests()[before:] {
		assert.Equal(t, "repairpolicies", request.Resource, "an idle tick only looks at the pools")
	}
	w.pass(time.Minute)
	assert.Len(t, robot.take(), 1)
}

func TestTheOutboxEmptiesWhileTheAPIServerIsAway(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Webhook})
	robot.down = true
	w.happen("gpu-1", api.GPUFaultDetected, "Xid 48")
	robot.down, w.now = false, w.now.Add(time.Minute)
	w.cluster.Intercept(func(memcluster.Request) error { return errors.New("no route") })
	assert.ErrorContains(t, w.handle(events.TickSummary, ""), "no route")
	assert.Len(t, robot.take(), 1)
}

func TestRouting(t *testing.T) {
	w := newWorld(t)
	want := map[*robot]string{
		w.add(Receiver{Kind: Webhook}): "abcd",
		w.add(Receiver{Kind: Webhook, Topics: []api.Topic{api.TopicCloud, api.TopicGPU}}): "ab",
		w.add(Receiver{Kind: Webhook, Topics: []api.Topic{api.TopicSummary}}):             "",
		w.add(Receiver{Kind: Webhook, Pools: []string{"training"}}):                       "abc",
		w.add(Receiver{Kind: Webhook, Pools: []string{"np-2"}}):                           "d",
		w.add(Receiver{Kind: Webhook, Pools: []string{"training/np-2", "train"}}):         "",
		w.add(Receiver{Kind: Webhook, MinSeverity: Warning}):                              "abd",
		w.add(Receiver{Kind: Webhook, MinSeverity: Critical}):                             "d",
	}
	w.edit("other", func(status *api.RepairPlanStatus) { status.Plan.Policy, status.Plan.Pool = "serving", "np-2" })
	w.happen("gpu-1", api.ECSEventDetected, "a")
	w.happen("gpu-1", api.GPUFaultDetected, "b")
	w.happen("gpu-1", api.RepairPlanCreated, "c")
	w.happen("other", api.ApprovalRequired, "d")
	for robot, letters := range want {
		got := ""
		for _, text := range robot.take() {
			got += strings.Split(text, "\n")[2]
		}
		assert.Equal(t, letters, got)
	}
}

func TestAlertmanagerHearsThatAWaitLastsAndThatItEnds(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: Alertmanager})
	const firing, resolved = "NodemendApprovalRequired gpu-1 firing=true\n", "NodemendApprovalRequired gpu-1 firing=false\n"
	w.happen("gpu-1", api.ApprovalRequired, "May it drain?")
	assert.Equal(t, "/hook/api/v2/alerts", robot.got[0].path)
	w.pass(5 * time.Minute)
	assert.Equal(t, []string{firing, firing, firing}, robot.take())

	w.happen("gpu-1", api.ApprovalRequired, "May it reboot?")
	assert.Equal(t, []string{firing}, robot.take(), "the end of the first wait must not resolve the second")

	w.happen("gpu-1", api.RepairPlanUpdated, "Approved.")
	w.pass(time.Hour)
	got := robot.take()
	require.Len(t, got, 1)
	assert.Contains(t, got[0], resolved)
}

func TestRemindersOfAWaitForPartsBackOffToTheSummary(t *testing.T) {
	w := newWorld(t)
	all, noSummary := w.add(Receiver{Kind: Slack}), w.add(Receiver{Kind: Slack, Topics: []api.Topic{api.TopicPlan}})
	start := w.now
	w.edit("gpu-1", func(status *api.RepairPlanStatus) {
		status.Plan.Stage, status.Plan.GPUs, status.Plan.CreatedAt.Time = api.StageAwaitingPerson, 8, w.now
	})
	w.happen("gpu-1", api.ManualRepairNeeded, "GPU 3 is gone.")
	for w.now.Sub(start) < 2*day {
		w.now = w.now.Add(15 * time.Minute)
		w.tick()
	}
	pages := func(r *robot) (hours []float64) {
		for _, m := range r.got {
			if strings.Contains(m.text, "ACTION NEEDED") {
				hours = append(hours, m.at.Sub(start).Hours())
			}
		}
		return hours
	}
	assert.Equal(t, []float64{0, 0.25, 0.5, 1, 2, 4, 8, 16}, pages(all))
	assert.Equal(t, []float64{0, 0.25, 0.5, 1, 2, 4, 8, 16, 24, 48}, pages(noSummary))
	assert.Contains(t, all.got[len(all.got)-1].text, "gpu-1: manual repair needed, NvidiaXID48Error, 1d15h\nnobody has taken it, GPU-hours lost so far: 312\n")
}
