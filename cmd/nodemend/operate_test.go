package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cmd/internal/command"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/tests/rig"
)

const (
	eccError  = "NvidiaXID48Error"
	offTheBus = "NvidiaXID79Error"
)

func TestOperatorsCommands(t *testing.T) {
	d := newDesk(t)
	t.Run("no healer", d.withNoHealer)
	d.Run(t, "--poll-interval=1s")
	t.Run("pause of everything", d.pauseOfEverything)
	// They mostly wait, so t.Parallel's limit of one for each core would only slow them.
	var cases sync.WaitGroup
	for name, test := range map[string]func(*testing.T){
		"approve": d.approve, "hypernode": d.approveHyperNode, "budget": d.blockedByBudget, "fuse": d.fuse,
		"recurrence": d.recurrence, "repair": d.repairUnderPause, "watch": d.watchAndHostileText,
		"page": d.page, "plugin": d.plugin, "demo's page": d.demoPage, "cancel by selector": d.cancelBySelector, "rebaseline": d.rebaseline,
	} {
		cases.Go(func() { t.Run(name, test) })
	}
	cases.Wait()
}

func (d desk) withNoHealer(t *testing.T) {
	assert.Regexp(t, `^! Can't tell whether a healer is running(?s).*There is no RepairPolicy`, d.try(t, 1, "status --exit-code").stdout)
	node := d.pool(t, "alone", 1, "", "")[0]
	assert.Regexp(t, "[Nn]o healer is running", d.do(t, "status"))
	d.heartbeats(t, node)

	got := d.try(t, 3, "repair "+node+" --action reboot --timeout 100ms")
	assert.Contains(t, got.stdout, "taken back")
	assert.Contains(t, got.stderr, "No healer answered within 100ms")
	d.try(t, 3, "hold "+node+" --reason disk --timeout 100ms")
	why := d.do(t, "why "+node)
	assert.Contains(t, why, "The request Hold by alice has no answer yet")
	assert.NotContains(t, why, "The request Repair")

	assert.Contains(t, d.try(t, 1, "why alnoe-1").stderr, `did you mean "alone-1"?`)
	assert.Contains(t, d.try(t, 1, "why absent --context bob").stderr, "`kubectl --context bob get nodes`")
	assert.Contains(t, d.try(t, 1, "doctor --context bob").stdout, "`nodemend --context bob run`")
	assert.Contains(t, d.try(t, 1, "pause alnoe").stderr, `did you mean "alone"?`)
	assert.Contains(t, d.try(t, 1, "approve "+node).stderr, "does not wait for approval")
	assert.Contains(t, d.try(t, 1, "cancel -l nothing=here").stderr, "no node matches")
	assert.Equal(t, "alone-1\n:4\n", d.do(t, "__complete why al"))
	assert.Equal(t, "alone\n:4\n", d.do(t, "__complete resume a"))

	d.do(t, "status --context bob")
	assert.Contains(t, d.try(t, 1, "pause --context bob").stderr, `User "bob" cannot patch`)
	assert.Contains(t, d.try(t, 1, "cancel --context bob "+node).stdout, "ask an administrator")
}

// heartbeats plays a healer whose clock is wrong, and then dates its last write back in place of waiting.
func (d desk) heartbeats(t *testing.T, node string) {
	d.Kubectl(t, "patch", "repairpolicy", "alone", "--subresource=status", "--type=merge", "-p", `{"status": {"heartbeat": "2001-01-01T00:00:00Z"}}`)
	assert.Regexp(t, "^No node needs a person", d.do(t, "status --exit-code --context bob"))

	policies, err := d.Client.Policies(t.Context())
	require.NoError(t, err)
	entry := slices.IndexFunc(policies[0].ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" })
	// The server drops a write that changes only such a time.
	d.Kubectl(t, "patch", "repairpolicy", "alone", "--type=json", "-p", fmt.Sprintf(`[{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}},
		{"op": "replace", "path": "/metadata/managedFields/%d/time", "value": %q}]`, entry, time.Now().Add(-50*time.Second).UTC().Format(time.RFC3339)))
	shown := d.try(t, 3, "status --exit-code --context bob").stdout
	assert.Regexp(t, "^! No healer is running: the last heartbeat was", shown)
	assert.NotContains(t, shown, "No node needs a person")
	assert.Contains(t, d.do(t, "why "+node), "No healer is running")
}

func (d desk) pauseOfEverything(t *testing.T) {
	d.Policy(t, "other", "mode: Enforce, rules: [{faults: [gpu]}]")
	d.do(t, "pause other --reason audit")
	assert.Regexp(t, `^alone: paused until .* \(in 3d\)\nother: already paused for longer: audit \(alice\)\n$`, d.do(t, "pause --for 3d"))
	assert.Contains(t, d.try(t, 2, "resume").stderr, "alone and other each have a pause")
	d.do(t, "resume alone")
	assert.Equal(t, "other: resumed\n", d.do(t, "resume"))
	d.do(t, "pause")
	assert.Equal(t, "alone: resumed\nother: resumed\n", d.do(t, "resume"))
	assert.Contains(t, d.Kubectl(t, "get", "repairpolicy", "other", "-o", "yaml"), "resumed by alice")
	assert.NotContains(t, d.do(t, "status"), "paused")
}

func (d desk) approve(t *testing.T) {
	nodes := d.pool(t, "ask", 2, "", "drain: {approval: true},")
	d.Deploy(t, machines.Workload{Name: "trainer", Replicas: 1, Node: nodes[0]})
	d.Fleet.Break(nodes[0], eccError)
	d.AwaitReason(t, nodes[0], api.ApprovalRequired)
	d.Fleet.Break(nodes[1], eccError)
	d.AwaitReason(t, nodes[1], api.ParallelLimitReached)

	pool := " -l " + machines.PoolLabel + "=ask"
	assert.Regexp(t, `^Needs a person \(1\)\n  ask-1 .* nodemend approve ask-1\n\nWaiting \(1\)\n  ask-2 `, d.try(t, 4, "status --exit-code"+pool).stdout)
	assert.Contains(t, d.do(t, "why ask-2"), "ask-1  needs a person: ApprovalRequired")

	assert.Contains(t, d.do(t, "approve --dry-run"+pool), "evict 1 pod; reboot the machine")
	assert.Contains(t, d.typing("n\n").try(t, 1, "approve ask-1").stdout, "ReplicaSet default/trainer-")
	assert.Contains(t, d.try(t, 1, "approve ask-1").stderr, "pass --yes")
	assert.Contains(t, d.Kubectl(t, "get", "node", "ask-1", "--show-labels"), "approval.nodemend.io/drain=inquiring")

	assert.Contains(t, d.typing("y\n").follow(t, nodes[0], api.ApprovalRequired, "approve"), "ask-1: the drain is approved")
	d.AwaitReason(t, nodes[1], api.ApprovalRequired)
	assert.JSONEq(t, `[{"node": "ask-2", "outcome": "Accepted", "message": "the drain is approved"}]`, d.do(t, "approve --yes -o json"+pool))
	d.AwaitHealed(t, nodes...)
	assert.Contains(t, d.do(t, "why --all ask-1"), "approved by alice")
	d.do(t, "status --exit-code"+pool)
}

func (d desk) approveHyperNode(t *testing.T) {
	d.pool(t, "hyper", 0, "maxParallel: 2,", "repair: {approval: true},")
	nodes := d.HyperNode(t, "hn", 2, machines.Spec{Pool: "hyper", GPUs: 8})
	d.Fleet.Break(nodes[0], faults.HyperNodePrefix+faults.LingjunRepair)
	for _, node := range nodes {
		d.AwaitReason(t, node, api.ApprovalRequired)
	}
	assert.Contains(t, d.do(t, "why hn-1"), "nodemend approve --hypernode hn")
	assert.Contains(t, d.do(t, "approve --dry-run hn-1"), "hn-2  needs a person")
	shown := d.do(t, "approve --yes --hypernode hn")
	assert.Contains(t, shown, "Local disks can be erased")
	assert.NotContains(t, shown, "Siblings")
	d.AwaitHealed(t, nodes...)
}

func (d desk) blockedByBudget(t *testing.T) {
	node := d.pool(t, "budget", 1, "", "drain: {timeout: 1s, onTimeout: Hold},")[0]
	d.Deploy(t, machines.Workload{Name: "quorum", Replicas: 1, Node: node, MinAvailable: 1})
	d.Fleet.Break(node, eccError)
	d.AwaitReason(t, node, api.DrainTimedOut)
	assert.Regexp(t, `Pods +default/quorum-\S+ .*budget quorum`, d.do(t, "why "+node))
	assert.Contains(t, d.try(t, 1, "release "+node).stdout, "refused: ")

	d.follow(t, node, api.DrainTimedOut, "cancel")
	d.AwaitReason(t, node, api.RepairPlanCompleted)
	assert.Contains(t, d.do(t, "why "+node), "Ready, schedulable")
	d.follow(t, node, api.RepairPlanCompleted, "retry")
	d.follow(t, node, api.DrainTimedOut, "hold")
	assert.Empty(t, d.AwaitReason(t, node, api.Held).SlotPool)
	assert.Contains(t, d.do(t, "why "+node), "Held by alice")
	d.Fleet.Mend(node)
	d.Fleet.Reboot(node)
	d.Await(t, node, "the fault to end", func(s api.RepairPlanStatus) bool { return s.FindFault(eccError, "").State == api.Ended })
	d.follow(t, node, api.Held, "release")
	d.AwaitHealed(t, node)
	assert.Empty(t, d.Changes(node))
}

func (d desk) fuse(t *testing.T) {
	nodes := d.pool(t, "fuse", 7, "fuse: 2,", "")
	d.do(t, "pause fuse")
	for _, node := range nodes[:6] {
		d.Fleet.Break(node, offTheBus)
	}
	require.Eventually(t, func() bool { return d.PolicyStatus("fuse").Faulty == 6 }, rig.Patience, rig.Glance)
	assert.Contains(t, d.do(t, "resume fuse"), "resumed, but its fuse is open")
	for _, node := range nodes[:6] {
		d.AwaitReason(t, node, api.FuseOpen)
	}
	pool := " -l " + machines.PoolLabel + "=fuse"
	assert.Regexp(t, `^The pool fuse/fuse needs a person (?s).*The fuse of fuse/fuse is open: 6 nodes are faulty, and it allows 2`, d.try(t, 4, "status --exit-code"+pool).stdout)
	d.follow(t, nodes[0], api.FuseOpen, "override-fuse")
	require.Eventually(t, func() bool {
		return strings.Contains(d.run(t.Context(), "status").stdout, string(api.ManualRepairNeeded))
	}, rig.Patience, rig.Glance)

	for _, node := range nodes {
		d.Fleet.Mend(node)
	}
	assert.Contains(t, d.try(t, 1, "dismiss --fault NvidiaXid79Eror"+pool).stderr, `did you mean "NvidiaXID79Error"?`)
	assert.Equal(t, 6, strings.Count(d.do(t, "dismiss --dry-run --fault "+offTheBus+pool), "would be asked"))
	assert.Equal(t, 6, strings.Count(d.do(t, "dismiss --fault "+offTheBus+pool), "is taken to be over"))
	for _, node := range nodes[:6] {
		d.AwaitReason(t, node, api.RepairPlanCompleted)
		assert.Contains(t, d.do(t, "why "+node), "Ready, schedulable")
	}
}

func (d desk) recurrence(t *testing.T) {
	node := d.pool(t, "again", 1, "", "")[0]
	d.Fleet.Break(node, eccError)
	d.AwaitHealed(t, node)
	d.Fleet.Break(node, eccError)
	d.AwaitReason(t, node, api.FaultRecurred)
	pool := " -l " + machines.PoolLabel + "=again"
	assert.Contains(t, d.do(t, "release --dry-run"+pool), "again-1: would be asked to release")
	d.follow(t, node, api.FaultRecurred, "retry")
	d.Await(t, node, "a second repair", func(s api.RepairPlanStatus) bool { return len(s.History) == 3 && s.Phase == api.Succeeded })
	assert.Len(t, d.Changes(node), 2)

	assert.Regexp(t, `^again-1 \(.*\): 3 plans\n(?s).*reboot +Succeeded.*Failed.*Succeeded`, d.do(t, "history "+node))
	assert.Regexp(t, `3 on 1 machine: 2 succeeded, 1 failed(?s).*Repeat offenders.* again-1 +2 `, d.do(t, "report"+pool))
	sheet := d.do(t, "report -o csv"+pool)
	assert.Equal(t, 4, strings.Count(sheet, "\n"))
	assert.Equal(t, sheet, d.do(t, "history -o csv "+node))
	assert.Contains(t, d.do(t, "report --month 2020-01"+pool), "No plan ran")
	assert.Contains(t, d.try(t, 0, "report --since 200d -o csv").stderr, "History is cut short")
	var account report.Report
	require.NoError(t, json.Unmarshal([]byte(d.do(t, "report --since 1h -o json"+pool)), &account))
	assert.Positive(t, account.Total.GPUHours.OutOfService)
}

func (d desk) cancelBySelector(t *testing.T) {
	nodes := d.pool(t, "rack", 2, "maxParallel: 2,", "drain: {approval: true},")
	pool := " -l " + machines.PoolLabel + "=rack"
	d.Fleet.Break(nodes[1], eccError)
	d.do(t, "repair --action reboot rack-1")
	for _, node := range nodes {
		d.AwaitReason(t, node, api.ApprovalRequired)
	}
	got := d.try(t, 0, "cancel --yes"+pool)
	assert.Contains(t, got.stderr, "left out for a fault: rack-2 (NvidiaXID48Error)")
	d.AwaitReason(t, nodes[0], api.RepairPlanCompleted)
	assert.Contains(t, d.try(t, 1, "cancel --yes"+pool).stderr, "left out for a fault")
	assert.True(t, d.Node(nodes[1]).Spec.Unschedulable)

	assert.Contains(t, d.typing("y\n").try(t, 0, "cancel --fault "+eccError+pool).stderr, "rack-2 (NvidiaXID48Error)")
	d.AwaitReason(t, nodes[1], api.RepairPlanCompleted)

	d.do(t, "hold rack-2 --reason mine")
	assert.Contains(t, d.try(t, 1, "dismiss --fault "+eccError+pool).stderr, "left out, being held or long in wait for a repair: rack-2")
	d.do(t, "dismiss rack-2 --fault "+eccError)
}

func (d desk) rebaseline(t *testing.T) {
	d.Policy(t, "fewer", "mode: Enforce, rules: [{faults: [gpu], verify: {stableFor: 0s, timeout: 5s}}]")
	node := d.Pool(t, 1, machines.Spec{Pool: "fewer", GPUs: 8})[0]
	d.AwaitRemembered(t, node)
	d.Fleet.LoseGPU(node, machines.ByPerson)
	d.Fleet.Break(node, eccError)
	d.Await(t, node, "lack a GPU", func(s api.RepairPlanStatus) bool { return s.Phase == api.Failed && s.Plan.Verify.LacksDevices })
	assert.Contains(t, d.follow(t, node, api.RepairPlanFailed, "rebaseline"), "whole with 7 GPUs")
	d.Await(t, node, "return", func(api.RepairPlanStatus) bool { return !d.Node(node).Spec.Unschedulable })
}

func (d desk) repairUnderPause(t *testing.T) {
	node := d.pool(t, "asked", 1, "", "")[0]
	d.do(t, "pause asked --reason launch --for 2h")
	d.typing("no\n").try(t, 1, "repair --action reboot -l "+machines.PoolLabel+"=asked")
	d.typing("no\n").try(t, 1, "hold --reason mine -l "+machines.PoolLabel+"=asked")
	assert.Contains(t, d.do(t, "repair --action reboot "+node), "cordon, drain, reboot")
	d.AwaitReason(t, node, api.Paused)
	assert.Regexp(t, `launch \(alice\)(?s).*Until .*when the pause ends`, d.do(t, "why "+node))
	assert.Empty(t, d.Changes(node))
	d.follow(t, node, api.Paused, "resume")
	d.AwaitHealed(t, node)
	assert.Len(t, d.Changes(node), 1)
}

func (d desk) watchAndHostileText(t *testing.T) {
	node := d.pool(t, "watched", 1, "", "")[0]
	ctx, interrupt := context.WithTimeout(t.Context(), rig.Patience)
	defer interrupt()
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer writer.Close()
		code <- program().Execute(ctx, command.Invocation{Args: []string{"why", node, "-w", "-o", "json"}, Getenv: d.getenv, Stdout: writer, Stderr: writer})
	}()
	stream := json.NewDecoder(bufio.NewReader(reader))
	var why explain.Explanation
	require.NoError(t, stream.Decode(&why))
	assert.Equal(t, explain.Idle, why.Attention)

	d.Fleet.Break(node, "NvidiaXID145Error", machines.Saying("\x1b[2J\x1b]0;owned\aXid\r\n109"))
	for why.Reason != api.AlertOnly {
		require.NoError(t, stream.Decode(&why))
	}
	interrupt()
	_, _ = io.Copy(io.Discard, reader)
	assert.Equal(t, 0, <-code)
	assert.Contains(t, d.do(t, "why "+node), ": Xid 109\n")
	assert.Contains(t, d.do(t, "status -o yaml"), "reason: AlertOnly")
}

func (d desk) page(t *testing.T) {
	node := d.pool(t, "paged", 1, "", "cordon: {approval: true},")[0]
	ui := rig.Start(t, d.Command(t, "ui", "--kubeconfig", d.env["NODEMEND_KUBECONFIG"], "--context", "bob"))
	var address string
	ui.AwaitLine(t, "its address", func(line string) bool {
		address = strings.TrimSpace(line)
		return strings.HasPrefix(address, "http://127.0.0.1:")
	})
	d.Fleet.Break(node, eccError)
	d.AwaitReason(t, node, api.ApprovalRequired)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var shown struct{ Why explain.Explanation }
		fetch(t.Context(), c, address+"data/node?name="+node, &shown)
		var told explain.Explanation
		require.NoError(c, json.Unmarshal([]byte(d.run(t.Context(), "why", node, "-o", "json", "--context", "bob").stdout), &told))
		assert.Equal(c, api.ApprovalRequired, shown.Why.Reason)
		// The program isn't on the PATH, so the page calls it by its file.
		assert.Equal(c, fmt.Sprint(told.Next), strings.ReplaceAll(fmt.Sprint(shown.Why.Next), d.Binary, "nodemend"))
		assert.Equal(c, []any{told.Healer, told.Plan, told.Faults}, []any{shown.Why.Healer, shown.Why.Plan, shown.Why.Faults})
	}, rig.Patience, rig.Glance)
	var fleet struct {
		Cluster string
		explain.Overview
	}
	fetch(t.Context(), t, address+"data/fleet", &fleet)
	assert.Regexp(t, `^bob \(127\.0\.0\.1:\d+\)$`, fleet.Cluster)
	assert.Contains(t, fmt.Sprint(fleet.Nodes), d.Binary+" --kubeconfig "+d.env["NODEMEND_KUBECONFIG"]+" --context bob hold "+node)
	assert.Zero(t, ui.Interrupt(t))
}

func (d desk) demoPage(t *testing.T) {
	demo := rig.Start(t, d.Command(t, "demo", "--ui", "--fast"))
	demo.AwaitLine(t, "its end", func(line string) bool { return strings.HasPrefix(line, "The page stays") })
	address := regexp.MustCompile(`http://127\S+`).FindString(demo.Output())
	var node json.RawMessage
	fetch(t.Context(), t, address+"data/node?name="+regexp.MustCompile("`nodemend approve (\\S+)`").FindStringSubmatch(demo.Output())[1], &node)
	assert.Contains(t, string(node), "nodemend --context nodemend-demo approve", "it must reach no real cluster")
	var account report.Report
	fetch(t.Context(), t, address+"data/report?since=1d", &account)
	assert.Equal(t, 15, account.Total.Succeeded)
	assert.Zero(t, demo.Interrupt(t))
}

func (d desk) plugin(t *testing.T) {
	node := d.pool(t, "plugged", 1, "", "cordon: {approval: true},")[0]
	d.Fleet.Break(node, eccError)
	d.AwaitReason(t, node, api.ApprovalRequired)
	dir := t.TempDir()
	require.NoError(t, os.Symlink(d.Binary, filepath.Join(dir, "kubectl-nodemend")))
	kubectl := exec.CommandContext(t.Context(), d.Plane.Kubectl, "nodemend", "why", node, "--context", "bob")
	kubectl.Env = []string{"PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + d.env["NODEMEND_KUBECONFIG"]}
	output, err := kubectl.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "You can   kubectl nodemend --context bob approve "+node)
	assert.Contains(t, string(output), "kubectl --context bob label node "+node)

	kubectl = exec.CommandContext(t.Context(), d.Plane.Kubectl, "nodemend", "--context", "bob", "approve", node, "--yes")
	kubectl.Env = []string{"PATH=" + dir, "HOME=" + dir, "KUBECONFIG=" + d.env["NODEMEND_KUBECONFIG"]}
	output, _ = kubectl.CombinedOutput()
	assert.Contains(t, string(output), `User "bob"`, "the command on offer runs, in its context")
}

func TestAWrongOperatorsCommandLineReachesNoCluster(t *testing.T) {
	for want, args := range map[string][]string{
		"choose nodes in one way":         {"repair", "-l", "", "--action", "reboot"},
		"by name, with -l":                {"cancel", "gpu-1", "-l", "a=b"},
		"-l is no label selector":         {"status", "-l", "a==="},
		"must be one of reset, reboot":    {"repair", "gpu-1", "--action", "redeploy"},
		`"fault" not set`:                 {"dismiss", "gpu-1"},
		"must tell the next person":       {"hold", "gpu-1", "--reason", " "},
		"--ticket has 267 bytes":          {"hold", "gpu-1", "--ticket", "https://t.test/" + strings.Repeat("x", 252)},
		"257 bytes, and may have 256":     {"hold", "gpu-1", "--reason", strings.Repeat("x", 257)},
		"--override-fuse and --for go":    {"resume", "--override-fuse"},
		"--for must be at least 1s":       {"pause", "--for", "-1h"},
		"choose json or yaml":             {"why", "gpu-1", "-o", "wide"},
		"choose table, json, yaml or csv": {"history", "gpu-1", "-o", "xlsx"},
		"--since must be a length":        {"report", "--since", "30"},
		"--month must be this, last":      {"report", "--month", "May"},
		"none of the others can be":       {"report", "--month", "--since", "1d"},
		"name one node":                   {"why"},
	} {
		got := nodemend(t, args...)
		assert.Equal(t, 2, got.code, args)
		assert.Contains(t, got.stderr, want)
	}
}
