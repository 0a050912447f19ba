package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/tests/rig"
)

const rebootGPUs = "mode: Enforce, rules: [{faults: [gpu], " + quickly + "}]"

func (b bench) condition(t *testing.T) {
	node := b.Pool(t, 1, gpuPool("condition"))[0]
	b.Policy(t, "condition", rebootGPUs)
	busy(t, b.Rig, node)
	b.Fleet.Break(node, xid48)
	b.expectOneRebootAndItsStory(t, node)
}

func (b bench) expectOneRebootAndItsStory(t *testing.T, node string) {
	b.AwaitHealed(t, node)
	b.Await(t, node, "reach the webhook", func(api.RepairPlanStatus) bool { return b.Webhook.Told(node, api.RepairPlanCompleted) })
	var story string
	b.Await(t, node, "show its last Event", func(api.RepairPlanStatus) bool {
		_, story, _ = strings.Cut(b.Kubectl(t, "describe", "node", node), "\nEvents:")
		return strings.Contains(story, string(api.RepairPlanCompleted))
	})
	for _, reason := range []api.Reason{api.GPUFaultDetected, api.RepairPlanCreated, api.RepairPlanUpdated, api.NodeRecovered} {
		assert.Contains(t, story, string(reason))
	}
	assert.Regexp(t, node+` +`+xid48+` +Succeeded`, b.Kubectl(t, "get", "repairplans", node))
	assert.Contains(t, b.Kubectl(t, "wait", "repairplan/"+node, "repairpolicy/"+b.Status(node).Plan.Policy, "--for=condition=Ready"), "condition met")
	assert.Equal(t, []string{reboot}, b.Changes(node))
	healed := b.Node(node)
	assert.ElementsMatch(t, []string{"nodemend.io/devices", "nodemend.io/probation-after"}, slices.Collect(maps.Keys(healed.Annotations)), "the repair leaves no other mark")
	assert.JSONEq(t, `{"devices":{"nvidia.com/gpu":8}}`, healed.Annotations["nodemend.io/devices"])
	assert.True(t, marks.OnProbation(healed))
}

func reportOf(node string) string {
	return fmt.Sprintf(`{"specversion":"1.0","id":"1","source":"curl","type":"io.nodemend.condition.reported",`+
		`"data":{"node":%q,"type":"NvidiaXID48Error","status":"True"}}`, node)
}

func (b bench) post(t *testing.T, path, token, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.healer.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/cloudevents+json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(raw)
}

// report pastes the README's command, with only the address changed.
func (b bench) report(t *testing.T) {
	const address = "http://127.0.0.1:8080"
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	command := string(regexp.MustCompile(`(?ms)^curl .*?'$`).Find(readme))
	require.Contains(t, command, address)

	node := b.Pool(t, 1, gpuPool("gpu"))[0]
	b.Policy(t, "gpu", rebootGPUs)
	busy(t, b.Rig, node)
	b.Fleet.Break(node, xid48, machines.Unnoticed())
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-c", strings.Replace(command, address, b.healer.URL, 1))
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "TOKEN=" + rig.Token}
	answer, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", answer)
	require.Contains(t, string(answer), node)
	b.expectOneRebootAndItsStory(t, node)
}

func (b bench) badRequests(t *testing.T) {
	node := b.Pool(t, 1, gpuPool("refused"))[0]
	b.Policy(t, "refused", rebootGPUs)
	for _, bad := range []struct {
		token, body, cause string
		status             int
	}{
		{"wrong", reportOf(node), "token", http.StatusUnauthorized},
		{rig.Token, reportOf(node)[:60], "JSON", http.StatusBadRequest},
		{rig.Token, reportOf(node) + strings.Repeat(" ", 1<<20), "over the limit", http.StatusRequestEntityTooLarge},
	} {
		status, answer := b.post(t, "/events", bad.token, bad.body)
		assert.Equal(t, bad.status, status)
		assert.Contains(t, answer, bad.cause)
	}
	assert.Empty(t, b.Kubectl(t, "get", "repairplan", node, "--ignore-not-found"))
}

func (b bench) everyAction(t *testing.T) {
	cases := map[string]func(*testing.T){}
	for pool, c := range map[string]struct {
		kind          provider.Kind
		fault, repair string
		option        machines.Option
		calls         []string
	}{
		"ecs-event":      {alibaba.ECS, "SystemMaintenance.Reboot", "", machines.InPhase(faults.Scheduled), []string{reboot}},
		"redeploy":       {alibaba.ECS, "SystemMaintenance.Redeploy", "", machines.InPhase(faults.Scheduled), []string{"RedeployInstance"}},
		"accept":         {alibaba.ECS, "SystemMaintenance.Reboot", "action: accept", machines.InPhase(faults.Inquiring), []string{"AcceptInquiredSystemEvent"}},
		"command":        {alibaba.ECS, "RuntimeOffline", "", machines.ByCommand, []string{"RunCommand"}},
		"escalate":       {alibaba.ECS, "RuntimeOffline", "allowReboot: true, rebootAfter: 1s", machines.ByReboot, []string{"RunCommand", reboot}},
		"dead-kubelet":   {alibaba.ECS, faults.Ready, "", machines.ByCommand, []string{"RunCommand"}},
		"approve":        {alibaba.Lingjun, faults.LingjunRepair, "allowDataLoss: true", machines.ByHardwareRepair, []string{"ApproveOperation"}},
		"lingjun-reboot": {alibaba.Lingjun, xid48, "", machines.ByReboot, []string{"RebootNodes"}},
	} {
		cases[pool] = func(t *testing.T) {
			node := b.Pool(t, 1, machines.Spec{Pool: pool, Kind: c.kind, GPUs: 8})[0]
			b.Policy(t, pool, fmt.Sprintf("mode: Enforce, rules: [{faults: [%s], for: 1s, repair: {%s}, %s}]", c.fault, c.repair, quickly))
			if c.fault != faults.Ready { // A dead kubelet removes no pod.
				busy(t, b.Rig, node)
			}
			b.Fleet.Break(node, c.fault, c.option)
			b.AwaitHealed(t, node)
			assert.Equal(t, c.calls, b.Changes(node))
		}
	}
	together(t, cases)
}

// withoutCredentials also covers the README's first policy, the action manual, and the embedded Redis.
func withoutCredentials(t *testing.T, r *rig.Rig) {
	cmd := r.Command(t, "run")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(variable string) bool { return strings.HasPrefix(variable, "ALIBABA_") })
	healer := rig.Serve(t, cmd)
	healer.AwaitLine(t, "that it has no credentials", func(line string) bool { return strings.Contains(line, "no cloud credentials") })

	metal := r.Pool(t, 1, machines.Spec{Pool: "any", Kind: provider.Other, GPUs: 8})[0]
	r.Kubectl(t, "apply", "-f", "../../config/policies/any-cluster.yaml")
	r.Kubectl(t, "label", "node", metal, "nodemend.io/try=true")
	instance := r.Pool(t, 1, gpuPool("keyless"))[0]
	r.Policy(t, "keyless", rebootGPUs)
	for _, node := range []string{metal, instance} {
		busy(t, r, node)
		r.Fleet.Break(node, xid48)
	}
	assert.Contains(t, r.AwaitReason(t, instance, api.InstanceNotRepairable).Message, "credentials")
	assert.Len(t, r.Pods(t, instance), 1, "nothing is drained for a repair that can't be made")

	r.AwaitReason(t, metal, api.ManualRepairNeeded)
	assert.Empty(t, r.Pods(t, metal))
	r.Fleet.Reboot(metal)
	r.AwaitHealed(t, metal)
	assert.Empty(t, r.Changes(metal))
}
