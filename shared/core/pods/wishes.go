package pods

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/text"
)

// What a pod asks of a drain, by its annotations.

const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// readProtection takes whatever doesn't say no for a yes: nobody sets such an annotation in order to be evicted.
func readProtection(pod *corev1.Pod, key string) (protected, readable bool) {
	value, set := pod.Annotations[key]
	if value = strings.ToLower(strings.TrimSpace(value)); !set || slices.Contains([]string{"false", "no", "off", "0"}, value) {
		return false, true
	}
	return true, slices.Contains([]string{"true", "yes", "1", ""}, value)
}

// Protected returns those of the pods that must not be disrupted.
func Protected(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		protected, _ := readProtection(pod, api.DoNotDisruptAnnotation)
		return !protected
	})
}

// Fragile returns those of the pods that nothing would start again, or that ask an autoscaler to spare them.
// One that says to nodemend whether it may be disrupted has had its say.
func Fragile(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		_, said := pod.Annotations[api.DoNotDisruptAnnotation]
		asks, _ := readProtection(pod, marks.KarpenterKeep)
		safe := strings.ToLower(strings.TrimSpace(pod.Annotations[safeToEvict]))
		return said || !asks && safe != "false" && (safe == "true" || metav1.GetControllerOfNoCopy(pod) != nil)
	})
}

// readCheckpoint gives the most to a pod that wants time and can't say how much.
func readCheckpoint(pod *corev1.Pod, most time.Duration) (wanted time.Duration, readable bool) {
	value, set := pod.Annotations[api.CheckpointAnnotation]
	if value = strings.TrimSpace(value); !set || strings.EqualFold(value, "false") {
		return 0, true
	}
	wanted = api.Duration(value).Or(-1)
	if wanted < 0 {
		return most, false
	}
	return min(wanted, most), true
}

// Unreadable says what is wrong with a pod's annotations and what is done instead, or returns "".
func Unreadable(pod *corev1.Pod, maxCheckpoint time.Duration) string {
	var problems []string
	if _, readable := readCheckpoint(pod, maxCheckpoint); !readable {
		problems = append(problems, fmt.Sprintf("%s is %q, which is no duration such as 5m, so the pod gets the policy's limit of %s.",
			api.CheckpointAnnotation, text.Clean(pod.Annotations[api.CheckpointAnnotation], 64), text.Duration(maxCheckpoint)))
	}
	if _, readable := readProtection(pod, api.DoNotDisruptAnnotation); !readable {
		problems = append(problems, fmt.Sprintf(`%s is %q, which is taken for "true", with no end; write "true" or "false".`,
			api.DoNotDisruptAnnotation, text.Clean(pod.Annotations[api.DoNotDisruptAnnotation], 64)))
	}
	return strings.Join(problems, " ")
}

// Checkpoint is where a pod stands with the request to save its work.
type Checkpoint struct {
	// Deadline is zero if there is nothing to wait for.
	Deadline time.Time
	// Asked is true if the pod carries the request, which may be that of another node of its gang.
	Asked bool
}

// CheckpointOf judges a pod for a request made at that time. Nothing that the pod writes can move its deadline past the most.
func CheckpointOf(pod *corev1.Pod, askedAt, now time.Time, most time.Duration) Checkpoint {
	wanted, _ := readCheckpoint(pod, most)
	if wanted == 0 || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil || exitedSince(pod, askedAt, now) {
		return Checkpoint{}
	}
	deadline := askedAt.Add(wanted).Truncate(time.Second)
	marked, err := time.Parse(time.RFC3339, pod.Annotations[api.CheckpointDeadlineAnnotation])
	switch {
	case err != nil || !marked.After(askedAt):
		return Checkpoint{Deadline: deadline}
	case pod.Annotations[api.CheckpointDoneAnnotation] != "":
		return Checkpoint{}
	case marked.Before(deadline):
		deadline = marked
	}
	return Checkpoint{Deadline: deadline, Asked: true}
}

// exitedSince sees an exit also where the kubelet has started the containers again. A time yet to come shows only that the node's clock is ahead.
func exitedSince(pod *corev1.Pod, at, now time.Time) bool {
	containers := pod.Status.ContainerStatuses
	return len(containers) > 0 && !slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool {
		last := c.LastTerminationState.Terminated
		return c.State.Terminated == nil && (last == nil || last.FinishedAt.Time.Before(at.Truncate(time.Second)) || last.FinishedAt.After(now))
	})
}

// Awaited returns those of the pods that the rule lets finish. A selector that can't be read matches all, for the timeout's length.
func Awaited(pods []*corev1.Pod, rule *api.WaitFor) []*corev1.Pod {
	if rule == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(rule.Selector)
	if err != nil || rule.Selector == nil {
		selector = labels.Everything()
	}
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return len(rule.Namespaces) > 0 && !slices.Contains(rule.Namespaces, pod.Namespace) || !selector.Matches(labels.Set(pod.Labels))
	})
}
