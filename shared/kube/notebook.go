package kube

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Notebook keeps short texts as the annotations of a Lease that nobody holds. Unlike a ConfigMap, that can configure nothing.
type Notebook struct {
	client          *rest.RESTClient
	namespace, name string
}

// Notebook sends no request. The Lease is made at the first write.
func (c *Client) Notebook(namespace, name string) (*Notebook, error) {
	client, err := c.REST(coordinationv1.SchemeGroupVersion)
	return &Notebook{client, namespace, name}, err
}

// Read returns all the texts, by key.
func (n *Notebook) Read(ctx context.Context) (map[string]string, error) {
	lease, err := send[coordinationv1.Lease](ctx, get(n.client, leases).Namespace(n.namespace).Name(n.name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the Lease %s/%s: %w", n.namespace, n.name, err)
	}
	return lease.Annotations, nil
}

// Write sets one text, and leaves the others as they are.
func (n *Notebook) Write(ctx context.Context, key, text string) error {
	body, err := annotationPatch("", map[string]string{key: text})
	if err != nil {
		return err
	}
	patch := func() error {
		return n.client.Patch(types.MergePatchType).Namespace(n.namespace).Resource(leases).Name(n.name).Body(body).Do(ctx).Error()
	}
	if err = patch(); apierrors.IsNotFound(err) {
		blank := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
		if err = n.client.Post().Namespace(n.namespace).Resource(leases).Body(blank).Do(ctx).Error(); err == nil || apierrors.IsAlreadyExists(err) {
			err = patch()
		}
	}
	if err != nil {
		return fmt.Errorf("write the Lease %s/%s: %w", n.namespace, n.name, err)
	}
	return nil
}
