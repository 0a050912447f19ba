package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// A probe returns nil when a server is ready, and otherwise says why it is not.
type probe func(context.Context) error

func (p *Plane) allAnswer(urls ...string) probe {
	return func(ctx context.Context) error {
		for _, url := range urls {
			if _, err := request(ctx, p.client, http.MethodGet, url, ""); err != nil {
				return err
			}
		}
		return nil
	}
}

// emptyReplicaSet makes no pods and no events, so it leaves no trace.
const emptyReplicaSet = `{
	"metadata": {"name": "startup-probe"},
	"spec": {
		"replicas": 0,
		"selector": {"matchLabels": {"app": "startup-probe"}},
		"template": {
			"metadata": {"labels": {"app": "startup-probe"}},
			"spec": {"containers": [{"name": "none", "image": "none"}]}
		}
	}
}`

// awaitControllers waits for a controller to do some work, since the manager
// reports health before they run. One speaks for all: their shared informers
// start only after the last controller has.
func (p *Plane) awaitControllers(ctx context.Context, manager *process) error {
	sets := p.Config.Host + "/apis/apps/v1/namespaces/kube-system/replicasets"
	url := sets + "/startup-probe"
	if _, err := request(ctx, p.client, http.MethodPost, sets, emptyReplicaSet); err != nil {
		return err
	}
	err := manager.await(ctx, func(ctx context.Context) error {
		body, err := request(ctx, p.client, http.MethodGet, url, "")
		if err != nil {
			return err
		}
		var set struct {
			Status struct{ ObservedGeneration int64 }
		}
		if err := json.Unmarshal(body, &set); err != nil {
			return err
		}
		if set.Status.ObservedGeneration == 0 {
			return errors.New("a new ReplicaSet has not been reconciled")
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = request(ctx, p.client, http.MethodDelete, url, "")
	return err
}

// request sends JSON and returns the body of a successful answer.
func request(ctx context.Context, client *http.Client, method, url, body string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, url, resp.Status, answer)
	}
	return answer, nil
}
