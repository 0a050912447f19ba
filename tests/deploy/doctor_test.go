package deploy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/doctor"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
)

type findings []doctor.Finding

// examine runs doctor, and checks what holds of every report.
func examine(t *testing.T, s shell, binary string, flags ...string) (all findings) {
	t.Helper()
	output, ok := s.try(t, "", append([]string{binary, "doctor", "--output=json"}, flags...)...)
	require.NoError(t, json.Unmarshal([]byte(output), &all), output)
	assert.Equal(t, !all.has("", doctor.Failed, ""), ok, "the exit code")
	for _, f := range all {
		assert.Equal(t, f.Verdict != doctor.OK, f.Remedy != "", f)
	}
	return all
}

func (all findings) has(check string, verdict doctor.Verdict, message string) bool {
	return slices.ContainsFunc(all, func(f doctor.Finding) bool {
		return strings.HasPrefix(f.Check, check) && f.Verdict == verdict && strings.Contains(f.Message, message)
	})
}

func (all findings) expect(t *testing.T, check string, verdict doctor.Verdict, message string) {
	t.Helper()
	assert.True(t, all.has(check, verdict, message), "no %s of %s says %q in\n%v", verdict, check, message, all)
}

const rival = `{"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "kured"}, "spec": {"selector": {"matchLabels": {"app": "kured"}},
  "template": {"metadata": {"labels": {"app": "kured"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}}}`

func (c *cluster) doctorFindsNothingWrong(t *testing.T) {
	for _, f := range examine(t, c.shell, c.Binary, "--redis="+c.kubelet.RedisURL) {
		assert.Equal(t, doctor.OK, f.Verdict, f)
	}
	assert.Regexp(t, `(?m)^skipped +Redis +no URL was given\n +-> pass --redis URL`, c.run(t, c.Binary, "doctor"))
}

func (c *cluster) doctorFindsEachTrouble(t *testing.T) {
	c.Pool(t, 1, machines.Spec{Pool: "orphan"})
	c.Pool(t, 2, machines.Spec{Pool: "blind", GPUs: 8, Kind: alibaba.Lingjun})
	c.Pool(t, 1, machines.Spec{Pool: "shared", Labels: map[string]string{"team": "b"}})
	c.Policy(t, "blind", "mode: Enforce, maxParallel: 3, fuse: 1, rules: [{faults: [gpu, NvidiaXid48]}]")
	c.Policy(t, "shared", "mode: Observe, rules: [{faults: [node]}]")
	const second = "{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: second}, spec: {mode: Observe, nodeSelector: {matchLabels: {team: b}}, rules: [{faults: [node]}]}}"
	require.NoError(t, c.Client.Apply(t.Context(), []byte(second)))
	c.feed(t, rival, "kubectl", "create", "--filename=-")
	defer c.run(t, "kubectl", "delete", "daemonset/kured", "repairpolicy/second")
	c.run(t, "kubectl", "rollout", "status", "--timeout=90s", "daemonset/kured")
	c.run(t, "kubectl", "patch", "crd", "repairpolicies."+api.GroupVersion.Group, "--type=json",
		`--patch=[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/quietPeriod"}]`)
	c.Await(t, "blind-1", "be counted", func(api.RepairPlanStatus) bool { return c.PolicyStatus("blind").Nodes == 2 })
	c.Redis.Stop()

	all := examine(t, c.shell, c.Binary, "--redis="+c.Redis.URL)
	all.expect(t, "CRDs", doctor.Failed, "another version")
	all.expect(t, "Redis", doctor.Failed, "")
	all.expect(t, "cloud", doctor.OK, "can read the machines")
	all.expect(t, "coverage", doctor.Warning, "no policy selects orphan-1")
	all.expect(t, "coverage", doctor.Failed, "several policies select shared-1")
	all.expect(t, "settings", doctor.Warning, "NvidiaXid48")
	all.expect(t, "settings", doctor.Warning, "the fuse is below maxParallel")
	all.expect(t, "detector", doctor.Warning, "nothing reports GPU faults on blind-1")
	all.expect(t, "rivals", doctor.Warning, "default/kured")

	c.run(t, c.Binary, "install")
	stranger := c.shell
	stranger.env = append(slices.Clone(c.env), "ALIBABA_CLOUD_ACCESS_KEY_SECRET=hunter2")
	all = examine(t, stranger, c.Binary)
	all.expect(t, "CRDs", doctor.OK, "")
	all.expect(t, "cloud", doctor.Failed, "Signature")
	assert.False(t, all.has("cloud", doctor.Failed, "hunter2"))
}

func (c *cluster) doctorFindsRulesThatCannotBeFollowed(t *testing.T) {
	c.Pool(t, 2, machines.Spec{Pool: "metal", Kind: provider.Other, GPUs: 8})
	c.Policy(t, "metal", `mode: Enforce, rules: [
		{faults: [NvidiaXID48Error], repair: {action: reboot}},
		{faults: [NvidiaXID79Error], repair: {action: replace}},
		{faults: [RuntimeOffline], repair: {action: command, allowReboot: true}},
		{faults: [NvidiaXID94Error], repair: {actions: [reboot, manual]}},
		{faults: [gpu], repair: {action: job, job: default/absent}, verify: {job: default/check}}]`)
	c.Pool(t, 1, machines.Spec{Pool: "cloud", GPUs: 8})
	c.Policy(t, "cloud", "mode: Enforce, rules: [{faults: [gpu], repair: {action: reboot}}]")
	defer c.run(t, "kubectl", "delete", "repairpolicy", "metal", "cloud")
	c.run(t, "kubectl", "create", "cronjob", "check", "--image=a", "--schedule=0 0 31 2 *")

	all := examine(t, c.shell, c.Binary)
	all.expect(t, "repairs", doctor.Warning, "rule 1 of metal asks for reboot, which metal-1 and metal-2 can't get: no cloud or BMC")
	all.expect(t, "repairs", doctor.Warning, "rule 2 of metal asks for replace")
	all.expect(t, "repairs", doctor.Warning, "rule 3 of metal asks for command or reboot, which metal-1 and metal-2 can't get")
	assert.False(t, all.has("repairs", doctor.Warning, "rule 4"), "it asks for a person itself")
	assert.False(t, all.has("repairs", doctor.Warning, "of cloud"))
	all.expect(t, "templates", doctor.Failed, "rule 5 of metal names the Job default/absent, which doesn't exist")
	all.expect(t, "templates", doctor.Failed, "default/check, but nodemend may not create jobs there")
}

func (c *cluster) doctorFindsBudgetsThatBlockADrain(t *testing.T) {
	node := c.Pool(t, 1, machines.Spec{Pool: "system"})[0]
	c.Policy(t, "system", "mode: Enforce, rules: [{faults: [node]}]")
	const workload = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[2]s, namespace: %[1]s}, spec: {replicas: %[3]d, selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {nodeName: %[4]s, containers: [{name: a, image: a}]}}}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %[2]s, namespace: %[1]s}, spec: {minAvailable: 80%%, selector: {matchLabels: {app: %[2]s}}}}
---`
	c.run(t, "kubectl", "create", "namespace", "knative-serving")
	objects := "---" + fmt.Sprintf(workload, "knative-serving", "activator", 1, node) + fmt.Sprintf(workload, "default", "tight", 4, node) +
		fmt.Sprintf(workload, "default", "roomy", 5, node) + fmt.Sprintf(workload, "default", "unmanaged", 1, "spare-1")
	c.feed(t, objects, "kubectl", "create", "--filename=-")
	defer c.feed(t, objects, "kubectl", "delete", "--filename=-")
	counted := func(namespace, name, field string, want int) {
		c.run(t, "kubectl", "wait", "--timeout=90s", "--namespace="+namespace, "pdb/"+name, fmt.Sprintf("--for=jsonpath={.status.%s}=%d", field, want))
	}
	counted("knative-serving", "activator", "currentHealthy", 1)
	for name, replicas := range map[string]int{"tight": 4, "roomy": 5, "unmanaged": 1} {
		counted("default", name, "currentHealthy", replicas)
	}

	all := examine(t, c.shell, c.Binary)
	all.expect(t, "budgets", doctor.Warning, "no eviction is ever allowed by default/tight, so a drain of system-1 can't finish")
	i := slices.IndexFunc(all, func(f doctor.Finding) bool {
		return strings.Contains(f.Message, "Knative's budget knative-serving/activator")
	})
	require.NotEqual(t, -1, i, all)
	c.run(t, "sh", "-c", strings.Split(all[i].Remedy, "`")[1])
	counted("knative-serving", "activator", "disruptionsAllowed", 1)
	assert.False(t, examine(t, c.shell, c.Binary).has("budgets", doctor.Warning, "activator"))
}
