package kube

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/nodemend/nodemend/shared/api"
)

// DatedPolicies lists the policies, and says what time it is. Both that and their heartbeats are by the API server's
// clock, so that a wrong one on a laptop, or on the healer's node, makes no healer seem dead or alive.
func (c *Client) DatedPolicies(ctx context.Context) ([]api.RepairPolicy, time.Time, error) {
	clock := &dated{next: c.timed.Transport, at: time.Now()}
	client, err := c.restOver(&http.Client{Transport: clock, Timeout: requestTimeout}, api.GroupVersion)
	if err != nil {
		return nil, time.Time{}, err
	}
	all, err := list(ctx, query{client: client, resource: policies}, policyItems)
	if err != nil {
		return nil, time.Time{}, c.explainResource("list "+policies, policies, err)
	}
	for i := range all {
		for _, entry := range all[i].ManagedFields {
			if entry.Time != nil && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:heartbeat"`)) {
				all[i].Status.Heartbeat = entry.Time
			}
		}
	}
	return all, clock.at, nil
}

// dated keeps the Date of the last answer.
type dated struct {
	next http.RoundTripper
	at   time.Time
}

func (d *dated) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if at, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		d.at = at
	}
	return response, nil
}
