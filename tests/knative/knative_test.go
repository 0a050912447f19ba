package knative_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/tests/knative"
	"github.com/nodemend/nodemend/tests/rig"
)

const (
	xid48  = "NvidiaXID48Error"
	reboot = "RebootInstance"
)

type bed struct {
	*rig.Rig
	*knative.Set
	// requests gets the repair service's requests.
	requests chan struct{}
}

func TestTheFunctionSet(t *testing.T) {
	r := rig.New(t)
	b := bed{Rig: r, requests: make(chan struct{}, 100)}
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { b.requests <- struct{}{} }))
	t.Cleanup(service.Close)
	b.Set = knative.Start(t, r, knative.Options{Replicas: 2, Mischief: 1.0 / 3, RepairService: "bmc=" + service.URL, Settings: map[string]string{"NODEMEND_POLL_INTERVAL": "1s"}})

	t.Run("forged events change nothing", b.forgeries)
	t.Run("every kind of repair heals through kills", b.everyRepair)
	t.Run("watch shows that it runs", r.AwaitHeartbeat)
	t.Run("it heals the node that it and Redis run on", b.ownNode)
	t.Run("each function has the rights that it uses", func(t *testing.T) {
		for _, name := range b.Names() {
			assert.Empty(t, regexp.MustCompile(`(?im)^.*(forbidden|panic).*$`).FindAllString(b.Log(name), 3), name)
			assert.NotContains(t, b.Log(name), rig.Token, name)
		}
	})
	t.Run("SIGTERM finishes the pass in hand", b.sigterm)
}

func (b bed) pool(t *testing.T, name string, kind provider.Kind, settings, rule string) string {
	node := b.Pool(t, 1, machines.Spec{Pool: name, Kind: kind, GPUs: 8})[0]
	b.Policy(t, name, fmt.Sprintf("mode: Enforce, %s rules: [{for: 1s, verify: {stableFor: 1s}, %s}]", settings, rule))
	b.Deploy(t, machines.Workload{Name: node, Node: node, Replicas: 1})
	return node
}

func (b bed) forgeries(t *testing.T) {
	well := b.pool(t, "well", alibaba.ECS, "", "faults: [gpu, node]")
	asking := b.pool(t, "asking", alibaba.ECS, "", "faults: [gpu], drain: {approval: true}")
	b.Fleet.Break(asking, xid48)
	b.Await(t, asking, "ask", func(s api.RepairPlanStatus) bool {
		return s.Reason == api.ApprovalRequired && b.Node(asking).Labels["approval.nodemend.io/drain"] != ""
	})
	before, untouched := b.Status(asking), b.AwaitRemembered(t, well)

	for _, node := range []string{well, asking} {
		for _, kind := range append(events.Routed(), events.ConditionReported, "ecs:Instance:SystemMaintenance.Reboot") {
			forged := events.New(kind, "acs.ecs", "1", node, time.Now())
			require.NoError(t, forged.SetData("application/json", map[string]string{
				"node": node, "type": xid48, "status": "True", "approved": "true",
				"instanceId": b.Fleet.ID(node), "eventId": "e-1", "eventType": "SystemMaintenance.Reboot", "eventStatus": "Scheduled",
			}))
			// This returns when the subscriber has finished, so what follows needs no wait.
			require.True(t, b.Broker.Dispatch(t.Context(), forged), kind)
		}
		require.Len(t, b.Pods(t, node), 1)
		assert.Nil(t, b.Pods(t, node)[0].DeletionTimestamp)
		assert.Empty(t, b.Changes(node))
	}
	assert.Zero(t, b.Broker.DeadLetters.Load(), "the functions took the events")
	assert.Empty(t, b.Kubectl(t, "get", "repairplan", well, "--ignore-not-found"))
	assert.Equal(t, untouched.ResourceVersion, b.Kubectl(t, "get", "node", well, "--output=jsonpath={.metadata.resourceVersion}"))
	record, err := b.Client.Plan(t.Context(), asking)
	require.NoError(t, err)
	assert.Equal(t, before, record.Status)
	assert.Contains(t, before.Message, "1 pod", "whoever asked could list the pods")

	b.Kubectl(t, "label", "node", asking, "approval.nodemend.io/drain=approved", "--overwrite")
	b.AwaitHealed(t, asking)
}

// push sends ingest an event, as someone outside would.
func (b bed) push(t *testing.T, kind events.Type, data string) {
	require.Equal(t, http.StatusOK, b.tryPush(t, kind, data))
}

func (b bed) tryPush(t *testing.T, kind events.Type, data string) (status int) {
	body := fmt.Sprintf(`{"specversion":"1.0","id":"1","source":"test","type":%q,"data":%s}`, kind, data)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, b.URL("ingest")+"/events", strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + rig.Token}, "Content-Type": {"application/cloudevents+json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	response.Body.Close()
	return response.StatusCode
}

// allowJobs applies the shipped rights, and a template that reboots its node.
func (b bed) allowJobs(t *testing.T) {
	template := machines.JobTemplate("reboot", machines.Reboots, time.Second)
	template.Namespace = "nodemend-jobs"
	content, err := json.Marshal(template)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "template.json")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	b.Kubectl(t, "apply", "--filename", filepath.Join(knative.Root(), "config", "jobs", "0-namespace.yaml"), "--filename", path)
}

func (b bed) everyRepair(t *testing.T) {
	b.allowJobs(t)
	// calls holds what the cloud must have done, by machine, and breaks the faults.
	calls, nodes, breaks := map[string][]string{}, []string{}, []func(){}
	for pool, c := range map[string]struct {
		kind                    provider.Kind
		fault, settings, repair string
		option                  machines.Option
		calls                   []string
	}{
		"reboot":         {alibaba.ECS, xid48, "diagnose: true,", "", machines.ByReboot, []string{"CreateDiagnosticReport", reboot}},
		"reported":       {alibaba.ECS, xid48, "", "", machines.Unnoticed(), []string{reboot}},
		"redeploy":       {alibaba.ECS, "SystemMaintenance.Redeploy", "", "", machines.InPhase(faults.Scheduled), []string{"RedeployInstance"}},
		"accept":         {alibaba.ECS, "SystemMaintenance.Reboot", "", "action: accept", machines.InPhase(faults.Inquiring), []string{"AcceptInquiredSystemEvent"}},
		"command":        {alibaba.ECS, "RuntimeOffline", "", "", machines.ByCommand, []string{"RunCommand"}},
		"approve":        {alibaba.Lingjun, faults.LingjunRepair, "", "allowDataLoss: true", machines.ByHardwareRepair, []string{"ApproveOperation"}},
		"lingjun-reboot": {alibaba.Lingjun, xid48, "", "", machines.ByReboot, []string{"RebootNodes"}},
		"job":            {provider.Other, xid48, "", "action: job, job: nodemend-jobs/reboot", machines.ByReboot, nil},
		"external":       {provider.Other, xid48, "", "action: external, service: bmc", machines.ByReboot, nil},
		"manual":         {provider.Other, xid48, "", "", machines.ByReboot, nil},
	} {
		// A kill between an intent and its call is settled after this long.
		node := b.pool(t, pool, c.kind, c.settings, fmt.Sprintf("faults: [%s], repair: {settle: 35s, %s}", c.fault, c.repair))
		calls[b.Fleet.ID(node)], nodes = c.calls, append(nodes, node)
		breaks = append(breaks, func() { b.Fleet.Break(node, c.fault, c.option) })
	}
	members := b.HyperNode(t, "hyper", 2, machines.Spec{Pool: "hyper", GPUs: 8})
	b.Policy(t, "hyper", "mode: Enforce, maxParallel: 2, rules: [{faults: [node], repair: {settle: 35s}, verify: {stableFor: 1s}}]")
	queue := b.Pool(t, 3, machines.Spec{Pool: "queue", GPUs: 8})
	b.Policy(t, "queue", "mode: Enforce, maxParallel: 2, fuse: 100%, rules: [{faults: [gpu], repair: {settle: 35s}, verify: {stableFor: 1s}}]")
	calls["hyper"], nodes = []string{"ApproveOperation"}, slices.Concat(nodes, members, queue)

	for _, breakIt := range breaks {
		breakIt()
	}
	b.push(t, events.ConditionReported, `{"node":"reported-1","type":"`+xid48+`","status":"True"}`)
	b.Fleet.Break(members[0], faults.HyperNodePrefix+faults.LingjunReboot)
	for _, node := range queue {
		calls[b.Fleet.ID(node)] = []string{reboot}
		b.Fleet.Break(node, xid48)
	}

	// The node under repair turns out to hold the leader, Redis and a replica of each function.
	b.Await(t, "reported-1", "be repaired", func(s api.RepairPlanStatus) bool { return s.Plan != nil && s.Plan.Sent() })
	leader, _ := b.Leader()
	leader.Kill()
	b.Redis.Stop()
	// A diagnosis whose answer is lost is not asked for again, and its reboot would wait five minutes.
	b.killOneOfEach("watch", "diagnose")
	b.Leader()
	require.NoError(t, b.Redis.Restart(t.Context()))
	// The new leader finds work half done, and half of the replicas dead. Then the other half dies.
	b.AwaitHealed(t, "reported-1", "reboot-1")
	b.Revive()
	b.killOneOfEach("watch")
	b.Revive()

	b.AwaitReason(t, "manual-1", api.ManualRepairNeeded)
	b.Fleet.Reboot("manual-1")
	asked := b.Await(t, "external-1", "ask the service", func(api.RepairPlanStatus) bool { return len(b.requests) > 0 })
	b.Fleet.Reboot("external-1")
	b.push(t, events.RepairAnswered, `{"node":"external-1","plan":"`+asked.Plan.ID+`","outcome":"Succeeded"}`)
	b.AwaitHealed(t, nodes...)
	assert.Equal(t, 1, b.Fleet.Boots("job-1"))
	for machine, want := range calls {
		assert.Equal(t, want, b.Cloud.Changes(machine), machine)
	}
	for _, out := range b.OutTogether("queue") {
		assert.LessOrEqual(t, len(out), 2, out)
	}
	for _, node := range nodes {
		b.Await(t, node, "reach the webhook", func(api.RepairPlanStatus) bool { return b.Webhook.Told(node, api.RepairPlanCompleted) })
	}

	_, metrics := b.Leader()
	assert.Regexp(t, `(?m)^nodemend_passes_total\{function="verify",outcome="ok"\} [1-9]`, metrics)
	assert.Regexp(t, `(?m)^nodemend_time_to_recover_seconds_count\{action="reboot"\} [1-9]`, metrics)
	assert.Regexp(t, `(?m)^nodemend_cloud_poll_age_seconds `, metrics)
	assert.Regexp(t, `"function":"cordon","node":"manual-1","plan":"\w`, b.Log("cordon"))
	assert.NotZero(t, min(b.Broker.Dropped.Load(), b.Broker.Repeated.Load(), b.Broker.Delayed.Load()))
	t.Logf("of %d events, %d were dropped, %d repeated and %d delayed; %d dead letters", b.Broker.Received.Load(),
		b.Broker.Dropped.Load(), b.Broker.Repeated.Load(), b.Broker.Delayed.Load(), b.Broker.DeadLetters.Load())
}

func (b bed) killOneOfEach(but ...string) {
	for _, name := range b.Names() {
		if !slices.Contains(but, name) {
			b.Replicas(name)[0].Kill()
		}
	}
}

// ownNode has the shipped pods and budget on a broken node, and stops the real processes when those pods are evicted.
func (b bed) ownNode(t *testing.T) {
	home := b.pool(t, "home", alibaba.ECS, "", "faults: [gpu]")
	b.Kubectl(t, "wait", "--for=delete", "--timeout=90s", "nodes", "--selector", machines.PoolLabel+"!=home")
	b.Apply(t, "Deployment", "PodDisruptionBudget")
	b.Kubectl(t, "--namespace=nodemend", "wait", "--for=condition=Available", "--timeout=90s", "deployments", "--all")
	require.Len(t, b.Pods(t, home), 4, "two of watch, Redis and a workload")
	next := b.pool(t, "next", alibaba.ECS, "", "faults: [gpu]")

	b.Fleet.Break(home, xid48)
	b.Await(t, home, "evict Redis", func(api.RepairPlanStatus) bool {
		return !slices.ContainsFunc(b.Pods(t, home), func(p corev1.Pod) bool {
			return strings.HasPrefix(p.Name, "nodemend-redis") && p.DeletionTimestamp == nil
		})
	})
	b.Redis.Stop()
	var evicted []*rig.Process
	for _, name := range b.Names() {
		evicted = append(evicted, b.Replicas(name)...)
	}
	for _, process := range evicted {
		process.Terminate()
	}
	for _, process := range evicted {
		assert.Zero(t, process.ExitCode(t))
	}
	require.NotEqual(t, api.Succeeded, b.Status(home).Phase)
	b.Revive()

	// With no Redis, the repair in hand ends and no other starts.
	b.Fleet.Break(next, xid48)
	b.AwaitHealed(t, home)
	b.AwaitReason(t, next, api.LimiterUnavailable)
	assert.False(t, b.Node(next).Spec.Unschedulable)
	require.NoError(t, b.Redis.Restart(t.Context()))
	b.AwaitHealed(t, next)
	assert.Equal(t, []string{reboot, reboot}, append(b.Changes(home), b.Changes(next)...))
}

func (b bed) sigterm(t *testing.T) {
	node := b.pool(t, "sigterm", alibaba.Lingjun, "", "faults: [gpu]")
	calling, answer := make(chan struct{}), make(chan struct{})
	b.OnCall(b.Fleet.ID(node), func(_ simcloud.Call, moment simcloud.Moment) bool {
		if moment == simcloud.Before {
			close(calling)
			select {
			case <-answer:
			case <-t.Context().Done():
			}
		}
		return false
	})
	b.Fleet.Break(node, xid48)
	select {
	case <-calling:
	case <-time.After(rig.Patience):
		t.Fatal("the cloud was not called")
	}

	replicas := b.Replicas("repair")
	for _, replica := range replicas {
		replica.Terminate()
		require.Eventually(t, func() bool { return !listening(t, replica) }, rig.Patience, rig.Glance)
	}
	close(answer)
	for _, replica := range replicas {
		assert.Zero(t, replica.ExitCode(t))
	}
	// Any function can see that the node has rebooted, but only the pass that was in hand got the task's id.
	record, err := b.Client.Plan(t.Context(), node)
	require.NoError(t, err)
	assert.NotEmpty(t, record.Status.Plan.LastCall().Ref)
}

func listening(t *testing.T, process *rig.Process) bool {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(process.URL, "http://"))
	if err == nil {
		conn.Close()
	}
	return err == nil
}
