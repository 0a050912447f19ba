// Package policy reads a RepairPolicy: whose node this is, which rule applies, and every default.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/text"
)

// DefaultPoolLabel is the label by which ACK names a node's pool.
const DefaultPoolLabel = "node.alibabacloud.com/nodepool-id"

// Policy is a RepairPolicy made ready for decisions. It must not be changed.
type Policy struct {
	*api.RepairPolicy
	Catalogue faults.Catalogue

	selector labels.Selector
	problems []string
}

// Compile prepares a policy. What can't be understood in it selects or raises nothing, and shows in Warnings.
func Compile(raw *api.RepairPolicy) *Policy {
	p := &Policy{RepairPolicy: raw, selector: labels.Everything()}
	p.Catalogue, p.problems = faults.Builtin().With(raw.Spec.Faults)
	if raw.Spec.NodeSelector != nil {
		var err error
		if p.selector, err = metav1.LabelSelectorAsSelector(raw.Spec.NodeSelector); err != nil {
			p.selector = labels.Nothing()
			p.problems = append(p.problems, "nodeSelector selects nothing until it is corrected: "+text.Clean(err.Error(), 200))
		}
	}
	return p
}

// CompileAll prepares a list of policies.
func CompileAll(raw []api.RepairPolicy) []*Policy {
	policies := make([]*Policy, len(raw))
	for i := range raw {
		policies[i] = Compile(&raw[i])
	}
	return policies
}

// PoolOf returns the name of a node's pool.
func (p *Policy) PoolOf(node *corev1.Node) string {
	return node.Labels[cmp.Or(p.Spec.PoolLabel, DefaultPoolLabel)]
}

// Slots is how many nodes a pool of that size repairs at once.
func (p *Policy) Slots(size int) int { return max(1, scale(p.Spec.MaxParallel, size)) }

// NoLimit, as a fuse or a cap, is none.
var NoLimit = intstr.FromString("100%")

// HasFuse reports whether the policy's pools have a fuse.
func (p *Policy) HasFuse() bool { return p.Spec.Fuse == nil || *p.Spec.Fuse != NoLimit }

// FuseLimit is how many faulty nodes a pool of that size may have, or 0 if there is no fuse.
func (p *Policy) FuseLimit(size int) int {
	switch {
	case !p.HasFuse():
		return 0
	case p.Spec.Fuse == nil:
		return max(size/5, p.Slots(size), 2)
	}
	return max(1, scale(p.Spec.Fuse, size))
}

// OutOfServiceLimit is how many nodes of a pool of that size may be drained at once, or 0 if all may.
func (p *Policy) OutOfServiceLimit(size int) int {
	limit := max(size/4, p.Slots(size)+2)
	if p.Spec.MaxOutOfService != nil {
		limit = max(1, scale(p.Spec.MaxOutOfService, size))
	}
	if limit >= size {
		return 0
	}
	return limit
}

// PoolSelector chooses a pool's nodes, as kubectl's -l takes it.
func (p *Policy) PoolSelector(pool string) string {
	key := cmp.Or(p.Spec.PoolLabel, DefaultPoolLabel)
	inPool := key + "=" + pool
	if pool == "" {
		inPool = "!" + key
	}
	return strings.TrimPrefix(p.selector.String()+","+inPool, ",")
}

// controlPlaneLabels are kubeadm's, and the older one that some distributions still set.
var controlPlaneLabels = []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"}

// Spares reports whether the node is of the control plane, and the policy doesn't say to repair that.
func (p *Policy) Spares(node *corev1.Node) bool {
	return !p.Spec.IncludeControlPlane && slices.ContainsFunc(controlPlaneLabels, labels.Set(node.Labels).Has)
}

func scale(limit *intstr.IntOrString, size int) int {
	// A value that the CRD would refuse gives 0, and so the tightest limit.
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(limit, size, false)
	return scaled
}

// Counted returns the pool as counted under the current spec, or nil.
func (p *Policy) Counted(pool string) *api.PoolStatus {
	if p.Status.ObservedGeneration != p.Generation {
		return nil
	}
	return p.Status.Pool(pool)
}

// FuseCooldown is how long a pool must stay within its fuse before that closes.
func (p *Policy) FuseCooldown() time.Duration { return p.Spec.FuseCooldown.Or(5 * time.Minute) }

// QuietPeriod is how long a repaired node is spared.
func (p *Policy) QuietPeriod() time.Duration { return p.Spec.QuietPeriod.Or(10 * time.Minute) }

// RecurrenceWindow is the time within which a fault that returns is left to a person.
func (p *Policy) RecurrenceWindow() time.Duration { return p.Spec.RecurrenceWindow.Or(time.Hour) }

// Probation is zero if it is off.
func (p *Policy) Probation() time.Duration { return p.Spec.Probation.Or(7 * 24 * time.Hour) }

// Repeats is which incident within what time goes to a person. The count is 0 if none does.
func (p *Policy) Repeats() (count int, within time.Duration) {
	return *cmp.Or(p.Spec.Repeats.Count, new(3)), p.Spec.Repeats.Within.Or(14 * 24 * time.Hour)
}

// DiagnosisWait is how long a reboot waits for a diagnosis.
func (p *Policy) DiagnosisWait() time.Duration { return p.Spec.DiagnosisWait.Or(5 * time.Minute) }

// MaxCheckpoint is the most time that a pod gets to save its work.
func (p *Policy) MaxCheckpoint() time.Duration { return p.Spec.MaxCheckpoint.Or(10 * time.Minute) }

// Pause returns the reason for a pause, and its end if it has one. An end that can't be read is no end.
func (p *Policy) Pause() (reason string, until time.Time, set bool) {
	reason, set = p.Annotations[api.PausedAnnotation]
	if !set || reason == "false" {
		return "", time.Time{}, false
	}
	until, _ = time.Parse(time.RFC3339, p.Annotations[api.PausedUntilAnnotation])
	return text.Clean(reason, 200), until, true
}

// FuseOverriddenUntil is the end of a person's override of the fuse, or zero.
func (p *Policy) FuseOverriddenUntil() time.Time {
	until, _ := time.Parse(time.RFC3339, p.Annotations[api.FuseOverrideAnnotation])
	return until
}

// Ownership says which policy manages a node, or why none does.
type Ownership struct {
	// Policy is set if exactly one policy selects the node and nothing exempts it.
	Policy *Policy
	// Rivals are set if several select it.
	Rivals []*Policy
	// Why explains a nil Policy.
	Why string
}

// OwnerOf finds a node's policy.
func OwnerOf(policies []*Policy, node *corev1.Node) Ownership {
	switch {
	case node.Labels[api.IgnoreLabel] == "true":
		return Ownership{Why: "it has the label " + api.IgnoreLabel + "=true"}
	case node.Labels["type"] == "virtual-kubelet":
		return Ownership{Why: "it is a virtual node"}
	}
	var selecting []*Policy
	var names []string
	for _, p := range policies {
		if p.DeletionTimestamp == nil && p.selector.Matches(labels.Set(node.Labels)) {
			selecting, names = append(selecting, p), append(names, p.Name)
		}
	}
	switch len(selecting) {
	case 0:
		return Ownership{Why: "no RepairPolicy selects it"}
	case 1:
		return Ownership{Policy: selecting[0]}
	}
	return Ownership{Rivals: selecting, Why: fmt.Sprintf("the policies %s all select it; change a nodeSelector so that one does", text.List(names, 5))}
}

// Leaving reports whether the node is being deleted or scaled down.
func Leaving(node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		if taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "karpenter.sh/disrupted" {
			return true
		}
	}
	return node.DeletionTimestamp != nil
}
