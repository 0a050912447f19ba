package pass

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/pods"
	"github.com/nodemend/nodemend/shared/text"
)

// record logs the entries that the pass saved, and raises each as an Event. It comes last, so that it delays no step.
func (p *Pass) record(ctx context.Context) {
	for _, entry := range p.news {
		level := slog.LevelInfo
		if entry.Reason.Warning() {
			level = slog.LevelWarn
		}
		p.Env.Log.Log(ctx, level, entry.Message, "node", p.Name, "plan", entry.Plan, "fault", entry.Fault, "reason", entry.Reason)
		p.raise(ctx, fmt.Sprintf("%s.%06d", digest(string(p.Record.UID)), entry.Seq), entry)
	}
}

// reportRefusal tells on the Node of a record that can't be written, once for each version of it.
func (p *Pass) reportRefusal(ctx context.Context, err error) {
	p.raise(ctx, digest(p.Record.ResourceVersion+err.Error()), api.Entry{
		At: metav1.NewMicroTime(p.Now), Reason: api.PlanUpdateFailed,
		Message: text.Clean("The API server refused to save the RepairPlan, so the step doesn't run: "+err.Error(), 1000),
	})
}

// The reasons of Events on pods.
const (
	UnreadableAnnotation api.Reason = "UnreadableAnnotation"
	EvictedForRepair     api.Reason = "EvictedForRepair"
)

// WarnOfAnnotations raises an Event on each pod whose annotation can't be read.
func (p *Pass) WarnOfAnnotations(ctx context.Context, all []*corev1.Pod) {
	for _, pod := range all {
		if problem := pods.Unreadable(pod, p.Policy().MaxCheckpoint()); problem != "" {
			p.TellPod(ctx, pod, UnreadableAnnotation, problem)
		}
	}
}

// TellPod raises an Event on a pod, once for each message.
func (p *Pass) TellPod(ctx context.Context, pod *corev1.Pod, reason api.Reason, message string) {
	about := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
	p.raiseOn(ctx, about, digest(string(pod.UID)+message), corev1.EventTypeWarning, api.Entry{At: metav1.NewMicroTime(p.Now), Reason: reason, Message: message})
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:4])
}

func (p *Pass) raise(ctx context.Context, suffix string, entry api.Entry) {
	kind := corev1.EventTypeNormal
	if entry.Reason.Warning() {
		kind = corev1.EventTypeWarning
	}
	p.raiseOn(ctx, corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: p.Name, UID: p.Status().Machine.NodeUID}, suffix, kind, entry)
}

func (p *Pass) raiseOn(ctx context.Context, about corev1.ObjectReference, suffix, kind string, entry api.Entry) {
	at := metav1.NewTime(entry.At.Time)
	prefix := strings.TrimRight(about.Name[:min(len(about.Name), 200)], ".-")
	err := p.Env.Cluster.CreateEvent(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: prefix + "." + suffix, Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault)},
		InvolvedObject: about,
		Type:           kind, Reason: string(entry.Reason), Message: entry.Message,
		Source:         corev1.EventSource{Component: "nodemend"},
		FirstTimestamp: at, LastTimestamp: at, Count: 1,
	})
	if err != nil {
		p.Env.Log.WarnContext(ctx, "an Event could not be raised", "about", about.Name, "reason", entry.Reason, "error", err)
	}
}
