package scenario

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

// chat keeps the texts that a Slack channel would show.
type chat []string

func (c *chat) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct{ Text string }
	if json.NewDecoder(r.Body).Decode(&message) != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	*c = append(*c, message.Text)
}

func withChat(t *testing.T, kind provider.Kind, n int, spec string) (scene, *chat) {
	t.Helper()
	heard := &chat{}
	s := empty(t, world.Options{Chat: heard})
	s.add(kind, n)
	s.policy(spec)
	return s, heard
}

func TestACleanRepairIsTwoChatMessages(t *testing.T) {
	t.Parallel()
	for fault, kind := range map[string]provider.Kind{
		xid48: alibaba.ECS, "RuntimeOffline": alibaba.ECS, "SystemMaintenance.Reboot": alibaba.ECS, "Node.HardwareFault.HOST": alibaba.Lingjun,
	} {
		t.Run(fault, func(t *testing.T) {
			s, heard := withChat(t, kind, 1, "diagnose: true\nrules: [{faults: [gpu, node, system], repair: {allowDataLoss: true}}]")
			s.work(node, false)
			s.Fleet.Break(node, fault)
			s.AwaitHealed(node)
			s.Run(15 * time.Minute)
			require.Len(t, *heard, 2, strings.Join(*heard, "\n\n"))
			require.Regexp(t, `^\[nodemend\] gpu-1: plan started\nfault `+fault+`, pool test\n.*cordon, drain.*$`, (*heard)[0])
			require.Regexp(t, `(?s)^\[nodemend\] gpu-1: plan succeeded\n.*\n03:0.:.. Cordoned.\n03:0.:.. Drained.\n.* The node has recovered: [^\n]*$`, (*heard)[1])
			require.Len(t, s.Webhook.Alerts(node), len(s.Status(node).Timeline), "a webhook gets all")
		})
	}
}

func TestAChatIsStillPagedInMidRepair(t *testing.T) {
	s, heard := withChat(t, alibaba.ECS, 1, everything)
	s.work(node, true)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.DrainTimedOut)
	s.Run(time.Second)
	s.unprotect(node)
	s.AwaitHealed(node)
	s.Run(time.Minute)
	require.Len(t, *heard, 3, strings.Join(*heard, "\n\n"))
	require.Contains(t, (*heard)[1], "ACTION NEEDED - gpu-1: drain timed out")
	require.Contains(t, (*heard)[2], "Asked for a person: drain timed out.")
}

func TestPlannedWorkPagesNobody(t *testing.T) {
	const nodes = 6
	s, heard := withChat(t, alibaba.ECS, nodes, everything)
	s.Fleet.Add(machines.Spec{Name: "metal-1", Kind: provider.Other, GPUs: 8})
	s.Run(2 * time.Minute)
	for _, name := range append(names(nodes), "metal-1") {
		s.request(name, api.Request{Verb: api.VerbRepair, Action: api.ActionReboot})
	}
	s.Run(time.Hour)
	all := strings.Join(*heard, "\n")
	require.Empty(t, s.Webhook.Pages())
	require.NotContains(t, all, "ACTION NEEDED")
	require.Equal(t, nodes, strings.Count(all, "plan succeeded"))
	require.Equal(t, 1, strings.Count(all, "metal-1: manual repair needed"), "nothing can reboot it, which is said once")
}
