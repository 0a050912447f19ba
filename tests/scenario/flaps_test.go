package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

// flap has a fault come and go, each time for less than any threshold here.
func (s scene) flap(fault string, times int, apart time.Duration) {
	for range times {
		s.Fleet.Break(node, fault)
		s.Run(time.Minute)
		s.Fleet.Mend(node)
		s.Run(apart)
	}
}

func TestAFaultThatComesAndGoesIsRepairedOnceByItsCount(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ fault, action, call string }{
		"by a reboot":       {"RuntimeOffline", "reboot", reboot},
		"by a command":      {"RuntimeOffline", "command", "RunCommand"},
		"a node's own word": {"Ready", "reboot", reboot},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, "rules: [{faults: ["+c.fault+"], for: 5m, count: 3, within: 1h, repair: {action: "+c.action+", approval: true}}]")
			s.flap(c.fault, 2, 5*time.Minute)
			require.Nil(t, s.Status(node).Plan)
			s.Restart()
			s.flap(c.fault, 3, 5*time.Minute)
			require.Contains(t, s.Story(node), "it has come 3 times within 1h")
			s.stays(node, api.ApprovalRequired, 2*time.Hour)
			s.label(node, api.ApprovalLabelPrefix+"repair", "approved")
			s.ends(node, api.Succeeded)
			s.flap(c.fault, 2, 10*time.Minute)
			s.changed(node, c.call)
			require.Len(t, s.Status(node).History, 1, s.Story(node))
			require.False(t, s.cordoned(node))
		})
	}
}

func TestOccurrencesThatAreTooFarApartDoNotCount(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [system], for: 5m, count: 3, within: 1h}]")
	s.flap("RuntimeOffline", 5, 31*time.Minute)
	require.Nil(t, s.Status(node).Plan)
}

func TestAFlapThatGetsNoRepairEnds(t *testing.T) {
	t.Parallel()
	t.Run("when it has been calm", func(t *testing.T) {
		s := enforce(t, 1, "rules: [{faults: [system], for: 5m, count: 2, within: 1h, repair: {action: alert}}]")
		s.flap("RuntimeOffline", 2, time.Minute)
		s.stays(node, api.AlertOnly, 50*time.Minute)
		s.AwaitReason(node, api.FaultEnded)
	})
	t.Run("on a person's word", func(t *testing.T) {
		s := enforce(t, 1, "rules: [{faults: [Ready], for: 5m, count: 2, within: 1h, repair: {action: manual}}]")
		s.flap("Ready", 2, 2*time.Minute)
		s.stays(node, api.ManualRepairNeeded, 3*time.Hour)
		s.dismiss(node, "Ready")
		s.AwaitHealed(node)
	})
}

func TestAFaultThatOutlastsItsRepairsHasComeOnce(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [system], count: 2, within: 1h, repair: {actions: [reboot, powercycle, manual]}}]")
	s.Fleet.Break(node, "RuntimeOffline", machines.ByHardwareRepair)
	s.AwaitReason(node, api.ManualRepairNeeded)
	s.Fleet.Mend(node)
	s.AwaitHealed(node)
}
