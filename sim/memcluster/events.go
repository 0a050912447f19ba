package memcluster

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CreateEvent raises an Event, in the namespace default unless it names one. One that already exists is no error.
func (c *Cluster) CreateEvent(ctx context.Context, event *corev1.Event) error {
	return c.exchange(ctx, Request{"create", "events", event.Name}, func() error {
		placed := *event
		placed.Namespace = cmp.Or(placed.Namespace, metav1.NamespaceDefault)
		if _, err := c.events.create(&placed); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return nil
	})
}

// Events returns the Events about the object of that name, such as a Node and its record, oldest first.
func (c *Cluster) Events(node string) []corev1.Event {
	defer c.lock()()
	var found []corev1.Event
	for _, event := range c.events.rows {
		if event.InvolvedObject.Name == node {
			found = append(found, *event.DeepCopy())
		}
	}
	slices.SortFunc(found, func(a, b corev1.Event) int {
		return cmp.Compare(must(strconv.Atoi(a.ResourceVersion)), must(strconv.Atoi(b.ResourceVersion)))
	})
	return found
}
