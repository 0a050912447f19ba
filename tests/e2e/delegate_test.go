package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/tests/rig"
)

// shippedJobs applies config/jobs, and tells the simulated kubelets what each template's command would do.
func (b bench) shippedJobs(t *testing.T) {
	b.Kubectl(t, "apply", "--validate=strict", "-f", "../../config/jobs")
	for name, deed := range map[string]machines.Deed{"reboot": machines.Reboots, "dcgm-diag": machines.Checks} {
		annotations, err := json.Marshal(machines.JobTemplate(name, deed, time.Second).Spec.JobTemplate.Spec.Template.Annotations)
		require.NoError(t, err)
		b.Kubectl(t, "patch", "-n", "nodemend-jobs", "cronjob", name, "-p", `{"spec":{"jobTemplate":{"spec":{"template":{"metadata":{"annotations":`+string(annotations)+`}}}}}}`)
	}
}

func (b bench) jobAndProof(t *testing.T) {
	b.shippedJobs(t)
	nodes := b.Pool(t, 2, machines.Spec{Pool: "metal", Kind: provider.Other, GPUs: 8})
	b.Policy(t, "metal", `mode: Enforce, maxParallel: 2, rules: [{faults: [gpu],
		repair: {action: job, job: nodemend-jobs/reboot}, verify: {stableFor: 1s, job: nodemend-jobs/dcgm-diag}}]`)
	b.Fleet.Break(nodes[1], "NvidiaXID74Error", machines.Unnoticed())
	for _, node := range nodes {
		b.Fleet.Break(node, xid48)
	}
	b.AwaitHealed(t, nodes[0])
	assert.Equal(t, 1, b.Fleet.Boots(nodes[0]))
	assert.Equal(t, api.Succeeded, b.Status(nodes[0]).Plan.Verify.Proof.Phase)
	b.Await(t, nodes[0], "lose its check", func(now api.RepairPlanStatus) bool { return len(now.CheckJobs) == 0 })
	left := b.Kubectl(t, "get", "jobs", "-n", "nodemend-jobs", "-o", "name", "-l", "nodemend.io/plan="+b.Status(nodes[0]).Plan.ID)
	assert.Regexp(t, `^job.batch/nodemend-repair-\w+\n$`, left)

	assert.Contains(t, b.AwaitReason(t, nodes[1], api.RepairPlanFailed).Message, "didn't pass")
	assert.True(t, b.Node(nodes[1]).Spec.Unschedulable)
}

// escalationToAService runs the example service, whose program waits for a file that stands for a technician.
func escalationToAService(t *testing.T, r *rig.Rig) {
	const token = "the-service-s-own-token"
	dir := t.TempDir()
	built, err := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "../../examples/repair-service").CombinedOutput()
	require.NoError(t, err, "%s", built)
	// Each needs the other's address, so requests pass through a relay.
	relay, pointAt := rig.Relay(t)
	healer := r.Run(t, "--repair-service=bmc="+relay, "--repair-service-token="+token)
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "repair-service"), "-listen=127.0.0.1:0", "-answer-to="+healer.URL+"/events",
		"sh", "-c", `until [ -e mended ]; do sleep 0.1; done; echo "swapped a GPU of $NODE for $FAULT"`)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "SERVICE_TOKEN=" + token, "PUSH_TOKEN=" + rig.Token}
	mended := func() { assert.NoError(t, os.WriteFile(filepath.Join(dir, "mended"), nil, 0o600)) }
	defer mended()
	rig.Start(t, cmd).AwaitLine(t, "its address", func(line string) bool {
		_, address, found := strings.Cut(strings.TrimSpace(line), "listening on ")
		pointAt(address)
		return found
	})

	node := r.Pool(t, 1, gpuPool("ladder"))[0]
	r.Policy(t, "ladder", "mode: Enforce, rules: [{faults: [gpu], repair: {actions: [reboot, external], service: bmc}, "+quickly+"}]")
	r.Fleet.Break(node, xid48, machines.ByPerson)
	r.AwaitReason(t, node, api.ExternalRepair)
	assert.Equal(t, []string{reboot}, r.Changes(node))
	r.Fleet.Mend(node)
	r.Fleet.Reboot(node)
	mended()
	r.AwaitHealed(t, node)
	assert.Equal(t, "swapped a GPU of "+node+" for "+xid48, r.Status(node).Plan.LastCall().Output)
	assert.Zero(t, healer.Interrupt(t))
	assert.NotContains(t, healer.Output(), token)
}
