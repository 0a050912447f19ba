// Package demo shows a small simulated cluster being healed by the real functions.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/operator"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/text"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/simcloud"
	"github.com/nodemend/nodemend/sim/story"
	"github.com/nodemend/nodemend/sim/world"
)

//go:embed policy.yaml
var policy string

// Beat is the pause after a line that makes the demo last about half a minute.
const Beat = 300 * time.Millisecond

// patience is the virtual time that a node gets to heal.
const patience = 2 * time.Hour

// Options sets up a demo.
type Options struct {
	Screen terminal.Screen
	// Beat is the real time between lines.
	Beat  time.Duration
	World world.Options
	// Show, if set, is given the cluster as it stands before each pause.
	Show func(explain.Facts)
}

// stage is the world with its audience.
type stage struct {
	*world.World
	*feed
}

// Run plays the demo. It returns an error if a node isn't healed, or ctx ends.
func Run(ctx context.Context, options Options) error {
	options.World.Cloud = func(cloud *simcloud.Options) { cloud.RepairTime = 15 * time.Minute }
	w, err := world.New(options.World)
	if err != nil {
		return err
	}
	defer w.Close()
	screen := options.Screen
	screen.Zone = time.UTC
	s := &stage{w, &feed{ctx: ctx, screen: screen, beat: options.Beat, beforePause: func() {}}}
	if err := w.Cluster.Watch(ctx, story.Follow(s.addEntry)); err != nil {
		return err
	}
	if options.Show != nil {
		mirror, err := operator.Mirror(ctx, w.Cluster)
		if err != nil {
			return err
		}
		s.beforePause = func() { options.Show(mirror.Facts(w.Now())) }
	}
	furnish(w.Fleet)
	w.Restart() // With the BMCs.
	w.ApplyJobs(machines.BuiltInJobs())
	w.ApplyPolicy(policy)
	w.Run(time.Minute)

	s.introduce()
	for i, act := range acts {
		screen.Heading(fmt.Sprintf("%d/%d  %s", i+1, len(acts), act.title))
		s.pause(2)
		s.play(act)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return s.summarize()
}

func (s *stage) introduce() {
	s.screen.Paragraph(fmt.Sprintf("nodemend demo: %s on %s.", text.Count(len(acts), "fault"), text.Count(len(s.Fleet.Names()), "GPU node")))
	s.screen.Table(
		[]string{"Real:", "nodemend's functions, its Triggers and agent, and the clients of Alibaba Cloud and Redfish."},
		[]string{"Simulated:", "Kubernetes, Redis, the machines and their BMCs, the cloud, people and the clock."},
		[]string{"Marks:", "> the simulation acts, ! trouble, ? needs a person, + done."},
	)
	s.pause(5)
}

func (s *stage) play(act act) {
	s.narrate(act.nodes[0], act.cause)
	s.Fleet.Break(act.nodes[0], act.fault)
	if act.meanwhile != nil {
		act.meanwhile(s, act.nodes[0])
	}
	s.RunUntil(func() bool { return !slices.ContainsFunc(act.nodes, func(node string) bool { return !s.Healed(node) }) }, patience)
	s.Run(time.Minute)
	s.showBefore(s.Now().Add(1))
	s.pause(0)
}

// RunUntil tells the story as it happens. Told afterwards, it would leave the page with nothing to show.
func (s *stage) RunUntil(done func() bool, limit time.Duration) bool {
	return s.World.RunUntil(func() bool {
		s.showBefore(s.Now())
		return s.ctx.Err() != nil || done()
	}, limit)
}

func (s *stage) runUntil(node string, reason api.Reason) bool {
	return s.RunUntil(func() bool { return s.Status(node).Reason == reason }, patience)
}

// linger lets time pass while a plan waits, and shows the wait before anyone ends it.
func (s *stage) linger(d time.Duration) {
	s.Run(d)
	s.showBefore(s.Now())
	s.pause(3)
}

func (s *stage) narrate(node, words string) {
	s.add(node, line{at: s.Now(), tone: terminal.Outside, words: words})
}
