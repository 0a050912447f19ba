package notify

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
)

var onlySummary = []api.Topic{api.TopicSummary}

func (w *world) inZone(name string) {
	var err error
	w.config.Zone, err = time.LoadLocation(name)
	require.NoError(w.t, err)
}

func (w *world) addPolicy(name string, annotations map[string]string, pools ...api.PoolStatus) {
	w.cluster.ApplyPolicy(&api.RepairPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: annotations}, Spec: api.RepairPolicySpec{Mode: api.Enforce},
	})
	policies, err := w.cluster.Policies(w.t.Context())
	require.NoError(w.t, err)
	for _, policy := range policies {
		if policy.Name == name {
			policy.Status.Pools = pools
			_, err = w.cluster.UpdatePolicyStatus(w.t.Context(), &policy)
			require.NoError(w.t, err)
		}
	}
}

func (w *world) addCordonedNode(name string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Unschedulable: true}}
	require.NoError(w.t, w.cluster.RegisterNode(w.t.Context(), node))
}

func TestTheSummaryLeadsWithWhatWaits(t *testing.T) {
	w := newWorld(t)
	w.inZone("Asia/Shanghai")
	all := w.add(Receiver{Kind: DingTalk, Topics: onlySummary})
	serving := w.add(Receiver{Kind: DingTalk, Topics: onlySummary, Pools: []string{"serving"}, Language: Chinese})
	w.addPolicy("serving", map[string]string{api.PausedAnnotation: "a release"}, api.PoolStatus{Size: 4, Slots: 1})
	w.addPolicy("training", nil, api.PoolStatus{Name: "np-1", Size: 16, Faulty: 4, Slots: 2, SlotsInUse: 2, Waiting: 1, Fuse: api.FuseTripped})
	for _, name := range []string{"gpu-1", "gpu-3", "never-faulty"} {
		w.addCordonedNode(name)
	}
	w.write("gpu-1", api.RepairPlanFailed, "The node never came back.")
	w.write("gpu-3", api.Held, "A person has it.")
	w.now = w.now.Add(time.Hour)
	w.write("gpu-2", api.ApprovalRequired, "May it reboot?")
	w.edit("gpu-4", func(status *api.RepairPlanStatus) {
		status.History = []api.Summary{
			{Outcome: api.Succeeded, EndedAt: metav1.NewMicroTime(w.now.Add(-3 * time.Hour))},
			{Outcome: api.Succeeded, EndedAt: metav1.NewMicroTime(w.now)},
		}
	})
	w.pass(6 * time.Hour)

	assert.Equal(t, []string{`[nodemend] Summary

Waiting for a person (2)
gpu-2: approval required (repair), NvidiaXID48Error, 6h
nodemend approve gpu-2  # see what the step will do, then let it run
gpu-1: repair failed, NvidiaXID48Error, 7h
nodemend retry gpu-1  # make another attempt

Left unschedulable (1)
gpu-3: held by a person, NvidiaXID48Error, 7h
nodemend release gpu-3  # verify the node and return it to service

Pools (2)
training/np-1: 4 of 16 faulty, 2 of 2 slots in use, 1 queued, fuse open
serving: 0 of 4 faulty, 0 of 1 slots in use, 0 queued, paused

Plans ended since 2026-03-02 10:00 CST: 1 succeeded, 0 failed, 0 canceled.`}, all.take())
	assert.Equal(t, []string{`[nodemend] 节点池汇总
没有节点需要人工处理。

节点池（1）
serving：故障 0/4，修复名额已用 0/1，排队 0，已暂停

自 2026-03-02 10:00 CST 起结束的修复计划：成功 0，失败 0，取消 0。`}, serving.take())
}

func TestSummariesGoOutOnceEachAcrossAChangeOfClocks(t *testing.T) {
	w := newWorld(t)
	w.inZone("Europe/Berlin")
	robot := w.add(Receiver{Kind: Webhook})
	w.now = time.Date(2026, 3, 28, 6, 0, 0, 0, time.UTC)
	for range 2 * 24 * 12 {
		w.now = w.now.Add(5 * time.Minute)
		w.tick()
		w.tick()
	}
	var times []string
	for _, m := range robot.got {
		times = append(times, m.at.Format("02 15:04"))
	}
	assert.Equal(t, []string{"28 09:00", "28 17:00", "29 08:00", "29 16:00"}, times)

	robot.take()
	w.now = w.now.Add(5 * time.Hour)
	w.tick()
	assert.Len(t, robot.take(), 1, "one that fell due while nodemend was down is sent late")
	w.flushRedis()
	w.tick()
	assert.Empty(t, robot.take(), "an empty Redis repeats no old one")
}

func TestALongSummaryCountsWhatItLeavesOut(t *testing.T) {
	w := newWorld(t)
	robot := w.add(Receiver{Kind: WeCom, Topics: onlySummary})
	w.addPolicy("training", nil, api.PoolStatus{Name: "np-1", Size: 200})
	for i := range 200 {
		w.write(fmt.Sprint("gpu-", i), api.ApprovalRequired, "May it reboot?")
	}
	w.now = w.now.Add(7 * time.Hour)
	w.tick()
	assert.Regexp(t, `(?s)Waiting for a person \(200\).*nodemend approve gpu-0 .*and 1\d\d more: nodemend status.*training/np-1`, robot.takeAll())
}
