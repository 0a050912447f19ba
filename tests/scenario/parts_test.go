package scenario

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/parts"
	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
)

func (s scene) partsWait(name string) *parts.Wait { return parts.WaitOf(s.Record(name), s.Now()) }

func TestAHeldMachineShowsItsTicketItsHolderAndItsCost(t *testing.T) {
	s := enforce(t, 1, everything)
	s.Fleet.Break(node, xid79)
	s.AwaitReason(node, api.ManualRepairNeeded)
	require.Equal(t, "nobody has taken it", s.partsWait(node).Keeping())
	s.Run(time.Hour)
	require.True(t, s.ask(node, api.Request{Verb: api.VerbHold, Reason: "GPU 3 @all"}).Accepted)
	require.True(t, s.ask(node, api.Request{Verb: api.VerbHold, Ticket: "OPS-4711"}).Accepted)
	require.Equal(t, `held by on-call ("GPU 3 @all"), ticket OPS-4711`, s.partsWait(node).Keeping())
	require.Equal(t, "out of service for 1h, 8 GPU-hours so far", s.partsWait(node).Cost(s.Now()), "the cost runs from the cordon")

	s.Run(6 * time.Hour)
	alerts := s.Webhook.Alerts("")
	require.Contains(t, alerts[len(alerts)-1].Text, "held by on-call (GPU 3 ＠all), ticket OPS-4711, GPU-hours lost so far: 55")

	s.dismiss(node, xid79)
	s.grant(node, api.VerbRelease)
	require.Nil(t, s.partsWait(node))
}

func TestAServiceGivesItsTicketAndTheCostCountsEarlierRungs(t *testing.T) {
	s, _ := metal(t, provider.Other, "repair: {actions: [job, external], job: default/reboot, service: bmc}")
	s.Fleet.Break(node, xid48, machines.ByPerson)
	cordoned := s.AwaitReason(node, api.Verifying).Plan.Milestones.Cordoned
	require.Nil(t, s.partsWait(node))
	plan := s.AwaitReason(node, api.ExternalRepair).Plan.ID
	require.Equal(t, "with the service bmc, ticket "+plan, s.partsWait(node).Keeping())
	require.Equal(t, cordoned.UTC(), s.partsWait(node).Since)

	news := events.RepairAnswer{Node: node, Plan: plan, Outcome: events.InProgress, Ticket: "RMA-9", Assignee: "bob"}
	require.NoError(t, s.Answer(news))
	s.stays(node, api.ExternalRepair, time.Hour)
	require.Equal(t, "with the service bmc (bob), ticket RMA-9", s.partsWait(node).Keeping())
	news.Ticket = strings.Repeat("x", parts.MaxTextBytes+1)
	require.ErrorContains(t, s.Answer(news), "256 bytes")
}

func TestTheCloudsHardwareRepairIsAWaitForParts(t *testing.T) {
	s := enforce(t, 0, "rules: [{faults: [node], repair: {allowDataLoss: true}}]")
	s.add(alibaba.Lingjun, 1)
	s.Run(2 * time.Minute)
	s.Fleet.Break(node, "Node.HardwareFault.HOST")
	s.until("the cloud is at work", func() bool { return s.Record(node) != nil && s.partsWait(node) != nil })
	require.Equal(t, "with the cloud, ticket "+s.Status(node).Plan.EventID, s.partsWait(node).Keeping())
	s.AwaitHealed(node)
	require.Nil(t, s.partsWait(node))
}
