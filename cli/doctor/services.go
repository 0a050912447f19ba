package doctor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/providers"
	"github.com/nodemend/nodemend/shared/redis/directory"
	"github.com/nodemend/nodemend/shared/text"
)

const stalePoll = 15 * time.Minute

func (e *exam) redis(ctx context.Context) {
	if nodes, message := e.waitingFor(api.LimiterUnavailable); len(nodes) > 0 {
		e.note(Failed, "bring Redis back, or correct the healer's URL for it", "Redis holds up the plan of %s: %s", text.List(nodes, named), message)
	}
	if e.Redis == nil {
		e.note(Skipped, "pass --redis URL if you run a Redis of your own", "no URL was given")
		return
	}
	if err := e.Redis.Ping(ctx); err != nil {
		e.note(Failed, "no repair starts until it answers", "%v", err)
		return
	}
	// A read-only replica refuses the write, and some proxies the script.
	if err := e.Redis.Client.Eval(ctx, `return redis.call('DEL', KEYS[1])`, []string{"nodemend:doctor"}).Err(); err != nil {
		e.note(Failed, "use a primary, and an account that may run Lua and write keys under nodemend:", "a script that writes was refused: %v", err)
	}
	if polled, err := directory.LastPoll(ctx, e.Redis.Client); err == nil && !polled.IsZero() && time.Since(polled) > stalePoll {
		e.note(Failed, "read the log of translate", "the last good poll of the cloud was %s ago", text.Duration(time.Since(polled)))
	}
	e.ok("%s answers, and runs scripts", e.Redis.Address)
}

// cloud reads one machine of each kind and region.
func (e *exam) cloud(ctx context.Context) {
	if nodes, message := e.waitingFor(api.InstanceNotRepairable, api.RepairRefused); len(nodes) > 0 {
		e.note(Warning, "run `nodemend why "+nodes[0]+"`", "the cloud holds up the plan of %s: %s", text.List(nodes, named), message)
	}
	samples := map[string]provider.Identity{}
	for _, p := range e.policies {
		for _, node := range e.managed[p] {
			if machine := providers.Identify(node); machine.Kind != provider.Other {
				samples[string(machine.Kind)+machine.Region] = machine
			}
		}
	}
	if len(samples) == 0 {
		e.ok("no managed node is in Alibaba Cloud, so it is not needed")
		return
	}
	for _, key := range slices.Sorted(maps.Keys(samples)) {
		p, err := e.Providers.For(samples[key])
		if err != nil {
			e.note(Skipped, "run this with the ALIBABA_CLOUD_ variables that the healer has", "there are no credentials here")
			return
		}
		for _, trouble := range p.Examine(ctx, samples[key].Machine) {
			e.note(Failed, trouble.Remedy, "%s", trouble.Problem)
		}
	}
	e.ok("these credentials can read the machines and their events; rights to repair were not tried")
}
