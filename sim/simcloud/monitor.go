package simcloud

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// The product, names, statuses and content of Lingjun's events are guesses,
// modelled on ECS's: Alibaba Cloud doesn't publish them.
const (
	lingjunProduct = "simulated-lingjun"

	noticeInquiring  = "Inquiring"
	noticeExecuting  = "Executing"
	noticeFinished   = "Finished"
	noticeTerminated = "Terminated"
)

// notice is a system event in CloudMonitor.
type notice struct {
	at   time.Time
	body object
}

// notify tells CloudMonitor, which lists the notice late but with its true time.
func (c *Cloud) notify(u *unit, p procedure, status string) {
	if p.eventName == "" {
		return
	}
	resourceType := "Node"
	if u.hyper {
		resourceType = "HyperNode"
	}
	n := notice{at: c.now, body: object{
		"Id": c.newID("n"), "Product": lingjunProduct, "Name": p.eventName + ":" + status, "Status": status,
		"Time": c.now.UnixMilli(), "RegionId": c.options.Region,
		"ResourceId": fmt.Sprintf("acs:eflo:%s:1:node/%s", c.options.Region, u.id),
		"Content":    fmt.Sprintf(`{"resourceType":%q}`, resourceType),
	}}
	c.after(c.options.Lag, func() { c.notices = append(c.notices, n) })
}

func (c *Cloud) describeCatalogue(params) outcome {
	entries := []object{{"Product": "ECS", "Name": "Instance:SystemMaintenance.Reboot:Scheduled", "Status": "Scheduled"}}
	for _, p := range procedures {
		for _, status := range []string{noticeInquiring, noticeExecuting, noticeFinished, noticeTerminated} {
			if p.eventName != "" {
				entries = append(entries, object{"Product": lingjunProduct, "Name": p.eventName + ":" + status, "Status": status})
			}
		}
	}
	// Code and Success are native here and strings below, as a client must take both.
	return reply(object{"Code": 200, "Success": true, "Data": object{"Resource": entries}})
}

func (c *Cloud) describeNotices(p params) outcome {
	from, fromOK := p.number("StartTime", 0, math.MinInt64, math.MaxInt64)
	to, toOK := p.number("EndTime", math.MaxInt64, from, math.MaxInt64)
	number, numberOK := p.number("PageNumber", 1, 1, 1<<20)
	size, sizeOK := p.number("PageSize", 10, 1, 100)
	if !fromOK || !toOK || !numberOK || !sizeOK {
		return outcome{body: object{"Code": "400", "Success": "false", "Message": "A parameter is not valid."}, inert: true}
	}
	items := []object{}
	for _, n := range slices.Backward(c.notices) {
		if at := n.at.UnixMilli(); at >= from && at <= to && (!p.Has("Product") || p.Get("Product") == lingjunProduct) {
			items = append(items, n.body)
		}
	}
	first := min((int(number)-1)*c.capped(size), len(items))
	end := min(first+c.capped(size), len(items))
	return reply(object{"Code": "200", "Success": "true", "SystemEvents": object{"SystemEvent": items[first:end]}})
}
