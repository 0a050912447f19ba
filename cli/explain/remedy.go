package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/core/reasons"
	"github.com/nodemend/nodemend/shared/text"
)

// remedyOf covers the waits that no command of nodemend's would end.
func remedyOf(e Explanation, pool string, status *api.RepairPlanStatus) string {
	switch {
	case e.Reason == api.DoNotDisrupt:
	case len(e.Wait.Pods) > 0 && e.Reason == api.DrainTimedOut && !slices.ContainsFunc(e.Wait.Pods, func(pod api.Blocker) bool { return !strings.HasPrefix(pod.Why, pods.Leaving) }):
		return "The pods are within their grace periods. The repair goes ahead when those end."
	case len(e.Wait.Pods) > 0 && !slices.Contains([]api.Reason{api.Draining, api.Checkpointing, api.WaitingForPods}, e.Reason):
		return "nodemend never forces a pod off. Delete it yourself, or give its disruption budget room: `kubectl get pdb -A`"
	case e.Reason == api.ParallelLimitReached && slices.ContainsFunc(e.Wait.Holders, func(b Brief) bool { return b.Attention == NeedsPerson }):
		i := slices.IndexFunc(e.Wait.Holders, func(b Brief) bool { return b.Attention == NeedsPerson })
		return fmt.Sprintf("A slot waits on a person; free it first: `nodemend why %s`", e.Wait.Holders[i].Node)
	case e.Reason == api.HyperNodeWaiting && len(e.Wait.Siblings) > 0 && e.Wait.Siblings[0].Reason != api.HyperNodeWaiting:
		return fmt.Sprintf("See what holds up its sibling: `nodemend why %s`", e.Wait.Siblings[0].Node)
	case e.Attention == Idle && e.Machine != nil && e.Machine.CordonedBy == api.CordonTheirs:
		return fmt.Sprintf("The cordon is not nodemend's to lift. When the node may work again: `kubectl uncordon %s`", e.Node)
	case e.Reason == api.FuseOpen && pool != "" && e.Fault != faults.Requested && faults.Dismissible(status.FindFault(status.Fault, "")):
		return fmt.Sprintf("Look for a common cause. Once it is put right: `nodemend dismiss -l %s --fault %s`", pool, text.ShellWord(e.Fault))
	case e.Attention == Held && !slices.ContainsFunc(e.Next, func(c advice.Command) bool { return c.Move == advice.Release }):
		return fmt.Sprintf("The node can't be released while its fault shows. Once that is over: `nodemend release %s`", e.Node)
	case e.Attention == Idle:
		return ""
	case e.Reason == api.ObserveMode && e.Mode == api.Enforce:
		return "To have it repaired, run the healer without --dry-run."
	}
	return strings.NewReplacer("{node}", e.Node, "{fault}", e.Fault, "{edit}", "`kubectl edit repairpolicy "+e.Policy+"`").Replace(reasons.Of(e.Reason).Remedy)
}

// poolSelector is the label selector for the node's pool, or "" if it has none.
func poolSelector(owner *policy.Policy, node *corev1.Node) string {
	if owner == nil || node == nil {
		return ""
	}
	return text.ShellWord(owner.PoolSelector(owner.PoolOf(node)))
}

var quotedCommand = regexp.MustCompile("`((?:nodemend|kubectl) [^`]+)`")

// RemedyCommands returns the commands that the remedy names. A name that could end a command, or begin another, leaves it with none.
func (e Explanation) RemedyCommands() (lines []string) {
	names := []string{e.Node, e.Policy, e.Fault}
	for _, peer := range slices.Concat(e.Wait.Holders, e.Wait.Siblings) {
		names = append(names, peer.Node)
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != "" && text.ShellWord(name) != name }) {
		return nil
	}
	for _, found := range quotedCommand.FindAllStringSubmatch(e.Remedy, -1) {
		lines = append(lines, found[1])
	}
	return lines
}
