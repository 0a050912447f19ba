package notify

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
)

func TestEachStepIsToldOnlyToThoseWhoAsk(t *testing.T) {
	w := newWorld(t)
	brief, every := w.add(Receiver{Kind: WeCom}), w.add(Receiver{Kind: WeCom, EveryStep: true})
	onlyGPUs := w.add(Receiver{Kind: WeCom, Topics: []api.Topic{api.TopicGPU}})
	w.write("gpu-1", api.GPUFaultDetected, "Xid 48")
	w.happen("gpu-1", api.RepairPlanCreated, "It begins.")
	for range 20 {
		w.now = w.now.Add(time.Minute)
		w.happen("gpu-1", api.RepairPlanUpdated, strings.Repeat("long ", 200))
	}
	w.happen("gpu-1", api.NodeRecovered, "It has recovered.")
	w.happen("gpu-1", api.RepairPlanCompleted, "Succeeded.")

	got := brief.take()
	require.Len(t, got, 2)
	assert.Regexp(t, `(?s)\nSucceeded.\n03:1.:00 long .*\n03:20:00 It has recovered.$`, got[1], "the first steps give way")
	assert.Equal(t, 20, strings.Count(every.takeAll(), "plan moved on (repair)"))
	assert.Contains(t, onlyGPUs.takeAll(), "Xid 48")
}

func TestEveryStepIsSetForAllOrForOne(t *testing.T) {
	config, err := loadText(t, "everyStep: true\nreceivers: [{kind: slack, urlFile: url}, {kind: slack, urlFile: url, everyStep: false}]", "wecom=https://robot.test")
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, true}, []bool{config.Receivers[0].EveryStep, config.Receivers[1].EveryStep, config.Receivers[2].EveryStep})
	_, err = loadText(t, "receivers: [{kind: webhook, urlFile: url, everyStep: false}]")
	assert.ErrorContains(t, err, "only a chat")
}
