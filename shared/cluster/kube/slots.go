package kube

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/nodemend/nodemend/shared/api"
)

// slotList is the records in a pool's slots at one resourceVersion.
type slotList struct {
	records []api.RepairPlan
	version string
}

// PlansInSlots is part of cluster.Client. Each admission lists all before it, so those of a storm share their lists.
func (c *Client) PlansInSlots(ctx context.Context, pool, since string) ([]api.RepairPlan, error) {
	// A list that was under way is often too old, and the next one seldom is.
	for range 2 {
		own := false
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case shared := <-c.slotLists.DoChan(pool, func() (any, error) {
			own = true
			return c.listSlots(ctx, pool, since)
		}):
			found, _ := shared.Val.(slotList)
			if own || shared.Err == nil && found.shows(since) {
				return found.records, shared.Err
			}
		}
	}
	found, err := c.listSlots(ctx, pool, since)
	return found.records, err
}

func (l slotList) shows(version string) bool {
	order, err := resourceversion.CompareResourceVersion(l.version, version)
	return err == nil && order >= 0
}

func (c *Client) listSlots(ctx context.Context, pool, since string) (found slotList, err error) {
	keep := func(page *api.RepairPlanList) {
		found.records = append(found.records, slices.DeleteFunc(page.Items, func(plan api.RepairPlan) bool { return plan.Status.SlotPool != pool })...)
	}
	q := query{client: c.own, resource: plans, fields: fields.OneTermEqualSelector("status.slotPool", pool).String(), since: since}
	if found.version, err = eachPage(ctx, q, keep); apierrors.IsBadRequest(err) {
		// Before Kubernetes 1.31, custom resources have no selectable fields by default.
		found.version, err = eachPage(ctx, query{client: c.own, resource: plans}, keep)
	}
	if err != nil {
		return slotList{}, err
	}
	for i := range found.records {
		clearKind(&found.records[i])
	}
	slices.SortFunc(found.records, func(a, b api.RepairPlan) int { return strings.Compare(a.Name, b.Name) })
	return found, nil
}
