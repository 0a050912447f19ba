package rehearsal

import (
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/nodemend/nodemend/functions/watch"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/shared/provider/providers"
	"github.com/nodemend/nodemend/shared/provider/redfish"
	"github.com/nodemend/nodemend/shared/redis/directory"
)

// poller sends those of watch's polls before which the cloud or a BMC has changed. A month has 86,400, and nearly none finds news.
type poller struct {
	*play
	// seen holds what the cloud last had to say of each node with an open event.
	seen  map[*node]string
	polls int
	redis redis.UniversalClient
}

func (p *poller) follow(n *node) {
	if p.thorough {
		return
	}
	if len(p.seen) == 0 {
		p.awaitTick()
	}
	p.seen[n] = ""
}

func (p *poller) awaitTick() {
	p.at(p.Now().Truncate(watch.DefaultPollInterval).Add(watch.DefaultPollInterval), p.tick)
}

func (p *poller) tick() {
	news := false
	for n, last := range p.seen {
		p.seen[n] = p.cloudView(n)
		if p.seen[n] != last {
			news = true
		} else if !p.has(n, (*Fault).fromCloud) {
			delete(p.seen, n)
		}
	}
	if news {
		p.poll(nil)
	}
	if len(p.seen) > 0 {
		p.awaitTick()
	}
}

// readBMC has a machine's BMC read at its next turn, if one of its parts has failed or is mended.
func (p *poller) readBMC(n *node) {
	for name := range n.struck {
		if d := faults.Builtin().Find(name); d != nil && d.Owner == faults.ByBMC && !p.thorough {
			p.at(p.Now().Truncate(redfish.PollEvery).Add(redfish.PollEvery), func() { p.poll(n) })
			return
		}
	}
}

// poll is for one machine with a BMC or, with none, for all of the cloud's.
func (p *poller) poll(only *node) {
	var entries []provider.Entry
	for _, n := range p.pools[""] {
		if n == only || only == nil && n.Kind != provider.Other {
			if entry, ok := providers.EntryOf(p.Node(n.Name), p.Record(n.Name)); ok && (entry.Following || policy.OwnerOf(p.policies, p.Node(n.Name)).Policy != nil) {
				entries = append(entries, entry)
			}
		}
	}
	if err := directory.Publish(p.ctx, p.redis, entries); err != nil {
		p.failure = err
	}
	p.polls++
	p.Send(events.New(events.TickPoll, "rehearsal", strconv.Itoa(p.polls), "", p.Now()))
	p.Run(0) // Before another poll's directory takes this one's place.
}

func (p *poller) cloudView(n *node) string {
	switch id := p.Fleet.ID(n.Name); {
	case n.hyperNode != "":
		return fmt.Sprintln(p.Cloud.State(id), p.Cloud.State(n.hyperNode))
	case n.Kind == alibaba.Lingjun:
		return fmt.Sprintln(p.Cloud.State(id))
	default:
		return fmt.Sprintln(p.Cloud.OpenEvents(id))
	}
}
