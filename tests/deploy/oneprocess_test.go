package deploy_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/cli/doctor"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/redis/redisconn"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/servers"
	"github.com/nodemend/nodemend/tests/rig"
)

const xid48 = "NvidiaXID48Error"

// cluster has the chart installed.
type cluster struct {
	*rig.Rig
	shell
	kubelet *rig.Kubelet
}

func TestTheChartFromInstallToUninstall(t *testing.T) {
	t.Parallel()
	c := &cluster{Rig: rig.New(t)}
	c.shell = newShell(t, c.Plane.Kubeconfig, servers.Kubectl, servers.Helm)
	for name, value := range c.Environment() {
		c.env = append(c.env, name+"="+value)
	}
	home := c.Pool(t, 1, machines.Spec{Pool: "home", GPUs: 8})[0]
	all := examine(t, c.shell, c.Binary)
	all.expect(t, "coverage", doctor.Failed, "there is no RepairPolicy")
	all.expect(t, "healer", doctor.Warning, "no healer is deployed")

	c.run(t, helm("install", "--create-namespace", "--set=crds=false")...)
	c.run(t, "kubectl", "--namespace=nodemend", "rollout", "status", "--timeout=90s", "deployment/nodemend")
	c.Pool(t, 1, machines.Spec{Pool: "spare", Labels: map[string]string{api.IgnoreLabel: "true"}})
	c.Policy(t, "home", "mode: Enforce, rules: [{faults: [gpu], verify: {stableFor: 1s}}]")
	c.GiveCloud(t)
	c.kubelet = c.Kubelet()

	// It heals its own node, though the eviction takes its Redis too.
	redis := c.kubelet.StartRedis(t)
	evicted := c.kubelet.StartHealer(t)
	c.Fleet.Break(home, xid48)
	c.Await(t, home, "evict the healer", func(api.RepairPlanStatus) bool {
		return !slices.ContainsFunc(c.Pods(t, home), func(p corev1.Pod) bool { return p.DeletionTimestamp == nil })
	})
	evicted.Terminate()
	require.Zero(t, evicted.ExitCode(t))
	require.NotEqual(t, api.Succeeded, c.Status(home).Phase)
	redis.Kill()
	c.kubelet.StartRedis(t)
	healer := c.kubelet.StartHealer(t)
	c.AwaitHealed(t, home)
	assert.Equal(t, []string{"RebootInstance"}, c.Changes(home))
	assert.NotContains(t, evicted.Output()+healer.Output(), "forbidden")

	t.Run("it shows that it runs", c.AwaitHeartbeat)
	t.Run("Redis has a password that opens nothing else", c.redisPassword)
	t.Run("doctor finds nothing wrong", c.doctorFindsNothingWrong)
	t.Run("doctor finds rules that can't be followed", c.doctorFindsRulesThatCannotBeFollowed)
	t.Run("doctor finds budgets that block a drain", c.doctorFindsBudgetsThatBlockADrain)
	t.Run("doctor finds each trouble", c.doctorFindsEachTrouble)
	t.Run("uninstall lifts only the cordons that are safe to lift", c.uninstallAndLift)
	healer.Terminate()
	t.Run("uninstall keeps cordons", c.uninstallAndKeep)
	t.Run("a URL in the Secret takes the place of the chart's Redis", c.ownRedis)
}

func (c *cluster) redisPassword(t *testing.T) {
	stranger := must(redisconn.Open("redis://" + must(url.Parse(c.kubelet.RedisURL)).Host))
	defer stranger.Close()
	assert.ErrorContains(t, stranger.Ping(t.Context()), "refused the credentials")
	ours := must(redisconn.Open(c.kubelet.RedisURL))
	defer ours.Close()
	assert.NotEmpty(t, must(ours.Client.Keys(t.Context(), "*").Result()), "the healer uses it")

	rights := func(account string) string {
		return c.run(t, "kubectl", "--namespace=nodemend", "auth", "can-i", "--list", "--as=system:serviceaccount:nodemend:"+account)
	}
	assert.ElementsMatch(t, strings.Fields(rights("nobody")), strings.Fields(rights("nodemend-redis")))

	password := []string{"kubectl", "--namespace=nodemend", "get", "secret", "nodemend-redis-password", "--output=jsonpath={.data.token}"}
	before := c.run(t, password...)
	c.run(t, helm("upgrade", "--set=crds=false")...)
	assert.Equal(t, before, c.run(t, password...), "an upgrade keeps it")
}

func (c *cluster) ownRedis(t *testing.T) {
	c.run(t, "kubectl", "--namespace=nodemend", "patch", "secret", "nodemend", `--patch={"stringData": {"NODEMEND_REDIS": "redis://ours"}}`)
	c.run(t, helm("upgrade", "--set=crds=false")...)
	assert.NotRegexp(t, "nodemend-redis|NODEMEND_REDIS", c.run(t, "kubectl", "--namespace=nodemend", "get", "deployments,services", "--output=json"))
}
