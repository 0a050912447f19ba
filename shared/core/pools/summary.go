package pools

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/text"
)

// Summary is a policy's status. shared names the nodes that another policy also selects, sorted.
func Summary(p *policy.Policy, counted []api.PoolStatus, shared []string, now time.Time) api.RepairPolicyStatus {
	status := api.RepairPolicyStatus{ObservedGeneration: p.Generation, Pools: counted, Fuse: api.FuseNone}
	if p.HasFuse() {
		status.Fuse = api.FuseClosed
	}
	ready := metav1.Condition{
		Type: api.ConditionReady, Status: metav1.ConditionTrue, Reason: "InForce", ObservedGeneration: p.Generation, LastTransitionTime: metav1.NewTime(now.Truncate(time.Second)),
	}
	if len(shared) > 0 {
		status.Warnings = append(status.Warnings, fmt.Sprintf("another policy also selects %s, so neither repairs them", text.List(shared, 3)))
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, string(api.PolicyConflict), status.Warnings[0]
	}
	if unusable := p.Unusable(); len(unusable) > 0 {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "PartlyUnusable", text.Clean(unusable[0], 1000)
	}
	status.Conditions = slices.Clone(p.Status.Conditions)
	meta.SetStatusCondition(&status.Conditions, ready)
	status.Warnings = append(status.Warnings, p.Warnings()...)
	var tight []string
	for _, pool := range counted {
		status.Nodes += pool.Size
		status.Faulty += pool.Faulty
		status.SlotsInUse += pool.SlotsInUse
		if pool.Fuse == api.FuseTripped {
			status.Fuse = api.FuseTripped
		}
		if pool.FuseLimit > 0 && pool.FuseLimit < min(pool.Slots, pool.Size) {
			tight = append(tight, fmt.Sprintf("%s (%d < %d)", strings.TrimSuffix(api.PoolKey(p.Name, pool.Name), "/"), pool.FuseLimit, pool.Slots))
		}
	}
	if len(tight) > 0 {
		status.Warnings = append(status.Warnings, "the fuse is below maxParallel, and opens before the slots are full, in "+text.List(tight, 3))
	}
	return status
}

// DecideAlike reports whether plans would decide the same under both. The rest of a status is only for people.
func DecideAlike(a, b *api.RepairPolicyStatus) bool {
	return a.ObservedGeneration == b.ObservedGeneration && slices.EqualFunc(a.Pools, b.Pools, func(a, b api.PoolStatus) bool {
		return a.Name == b.Name && a.Size == b.Size && a.Slots == b.Slots && a.Fuse == b.Fuse && a.BlockedNode == b.BlockedNode &&
			slices.Equal(a.CommonCause, b.CommonCause) && slices.Equal(a.LateNodes, b.LateNodes) &&
			a.LeftToPeople == b.LeftToPeople && (a.CappedAt == nil) == (b.CappedAt == nil) && reflect.DeepEqual(a.LikeMachines, b.LikeMachines) &&
			a.DueThrough.Equal(b.DueThrough) && (a.BudgetSpentUntil == nil) == (b.BudgetSpentUntil == nil)
	})
}

// KeepOpen returns our pools, with the stored count of each whose fuse that holds open as long or longer.
// Two leaders that each went by their own memory of a fuse would overwrite each other until one resigned.
func KeepOpen(ours []api.PoolStatus, stored *api.RepairPolicyStatus) []api.PoolStatus {
	kept := slices.Clone(ours)
	for _, theirs := range stored.Pools {
		i := slices.IndexFunc(ours, func(pool api.PoolStatus) bool { return pool.Name == theirs.Name })
		if i >= 0 { // People are paged once for each of these times.
			kept[i].CappedAt, kept[i].FuseOpenedAt = cmp.Or(theirs.CappedAt, ours[i].CappedAt), cmp.Or(theirs.FuseOpenedAt, ours[i].FuseOpenedAt)
		}
		switch {
		case theirs.Fuse != api.FuseTripped:
		case i < 0:
			kept = append(kept, theirs)
		case ours[i].Fuse != api.FuseTripped, theirs.CalmSince == nil, ours[i].CalmSince != nil && !theirs.CalmSince.Before(ours[i].CalmSince):
			kept[i] = theirs
		}
	}
	return kept
}
