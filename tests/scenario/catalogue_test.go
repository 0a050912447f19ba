package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

const (
	byPerson  = "a person"
	alertOnly = "an alert"
)

type expected map[provider.Kind]string

var (
	rebooted  = expected{alibaba.ECS: reboot, alibaba.Lingjun: "RebootNodes", provider.Other: byPerson}
	commanded = expected{alibaba.ECS: "RunCommand", alibaba.Lingjun: "RunCommand", provider.Other: byPerson}
	manual    = expected{alibaba.ECS: byPerson, alibaba.Lingjun: byPerson, provider.Other: byPerson}
	alerted   = expected{alibaba.ECS: alertOnly, alibaba.Lingjun: alertOnly, provider.Other: alertOnly}
	approved  = expected{alibaba.Lingjun: "ApproveOperation"}
)

// repairs is written by hand, so that a slip in the catalogue can't pass for the truth.
var repairs = map[string]expected{
	"SystemMaintenance.Reboot": {alibaba.ECS: reboot}, "SystemMaintenance.Redeploy": {alibaba.ECS: "RedeployInstance"},
	"Node.HardwareFault.HOST": approved, "Node.FaultNeedReboot.HOST": approved,
	"HyperNode.Node.HardwareFault.HOST": approved, "HyperNode.Node.FaultNeedReboot.HOST": approved,

	"NvidiaXID31Error": rebooted, xid48: rebooted, "NvidiaXID62Error": rebooted, "NvidiaXID95Error": rebooted,
	"NvidiaXID119Error": rebooted, "NvidiaXID120Error": rebooted, "NvidiaXID140Error": rebooted,
	"NvidiaPendingRetiredPages": rebooted, "NvidiaRemappingRowsRequireReset": rebooted,
	"NvidiaXID74Error": manual, xid79: manual, "NvidiaPowerCableErr": manual,
	"NvidiaRemappingRowsFailed": manual, "NvidiaDeviceLost": manual, "NvidiaInfoRomCorrupted": manual,
	"NvidiaXID54Error": manual, "NvidiaXID64Error": manual,
	"NvidiaXID46Error": rebooted, "NvidiaXID109Error": rebooted, "NvidiaXID110Error": rebooted, "NvidiaXID136Error": rebooted, "NvidiaXID143Error": rebooted,
	"NvidiaXID151Error": rebooted, "NvidiaXID155Error": rebooted, "NvidiaXID156Error": rebooted, "NvidiaXID158Error": rebooted,
	"NvidiaGPUResetRequired": rebooted, "NvidiaNodeRebootRequired": rebooted, "NvidiaDrainAndResetRequired": rebooted,
	"NvidiaNVLinkFatalError": rebooted, "NvidiaNVSwitchFatalError": rebooted, "NvidiaGPUInitFailed": rebooted,
	"NvidiaXID142Error": alerted, "NvidiaXID144Error": alerted, "NvidiaXID145Error": alerted, "NvidiaXID146Error": alerted, "NvidiaXID147Error": alerted,
	"NvidiaXID148Error": alerted, "NvidiaXID149Error": alerted, "NvidiaXID150Error": alerted, "NvidiaXID154Error": alerted,

	"NvidiaDriverHung": rebooted, "NvidiaUncorrectableECC": rebooted, "NvidiaPCIeLinkNarrowed": rebooted, "NvidiaFabricDegraded": rebooted,
	"NvidiaMemoryUnrepairable": manual, "NvidiaGPUSlowdown": manual, "NvidiaFabricUnhealthy": manual, "NvidiaNVSwitchLost": manual,
	"NvidiaMachineSlowdown": alerted, "NvidiaDriverError": alerted,

	"RDMAPortDown": manual, "RDMAPortFlapping": manual, "RDMAPortVanished": manual, "RDMAPortInactive": alerted, "NetworkAdapterError": alerted,
	"RDMAPortSlowed": rebooted, "NetworkAdapterFailed": rebooted, "NetworkTransmitTimeouts": rebooted,
	"PCIeFatalError": rebooted, "MemoryUncorrectedError": manual, "DiskLost": manual,
	"PCIeRecoveryFailed": alerted, "MemoryCorrectedErrors": alerted, "DiskUnreachable": alerted,
	"StressTestFailed": manual, "MachineSuspect": manual,

	"NTPProblem": commanded, "RuntimeOffline": commanded, "ContainerRuntimeUnhealthy": commanded, "Ready": commanded, "KubeletUnhealthy": commanded,
	"SystemdOffline": rebooted, "ReadonlyFilesystem": rebooted, "KernelDeadlock": rebooted,
}

func TestEveryFaultGetsItsRepairOnEveryKindOfMachine(t *testing.T) {
	t.Parallel()
	for _, d := range faults.Builtin() {
		if d.Owner == faults.ByNodemend || d.Owner == faults.ByBMC { // The latter are in metal_test.go.
			continue
		}
		require.Contains(t, repairs, d.Name)
		for kind, want := range repairs[d.Name] {
			t.Run(d.Name+" on "+string(kind), func(t *testing.T) { repairOnce(t, d.Name, kind, want) })
		}
	}
}

func repairOnce(t *testing.T, fault string, kind provider.Kind, want string) {
	s := empty(t, world.Options{})
	target := "hn-1"
	if strings.HasPrefix(fault, faults.HyperNodePrefix) {
		s.Fleet.AddHyperNode(target, machines.Spec{Name: node, GPUs: 8}, machines.Spec{Name: "gpu-2", GPUs: 8})
	} else {
		s.add(kind, 1)
		target = s.Fleet.ID(node)
	}
	s.policy(fmt.Sprintf("maxParallel: 2\nrules: [{faults: [%s], repair: {allowDataLoss: true}}]", fault))
	s.work(node, false)
	s.Fleet.Break(node, fault)
	switch want {
	case alertOnly:
		s.stays(node, api.AlertOnly, time.Hour)
		require.False(t, s.cordoned(node))
		require.Empty(t, s.Cloud.Changes(target))
		return
	case byPerson:
		s.stays(node, api.ManualRepairNeeded, 3*time.Hour)
		require.True(t, s.cordoned(node))
		s.Fleet.Mend(node)
		s.Fleet.Reboot(node)
		s.AwaitHealed(node)
		require.Empty(t, s.Cloud.Changes(target))
	default:
		s.AwaitHealed(node)
		s.Run(time.Hour)
		require.Equal(t, []string{want}, s.Cloud.Changes(target), s.Story(node))
	}
	evicted := 1
	if slices.Contains([]string{"KubeletUnhealthy", "Ready", "NTPProblem"}, fault) && want != byPerson {
		evicted = 0 // Their commands stop no pod.
	}
	require.Equal(t, evicted, s.evictions())
	require.Equal(t, 1, s.told(node, api.RepairPlanCreated), s.Story(node))
}

func TestAnApplicationsXidIsRecordedAndDrainsNothing(t *testing.T) {
	s := enforce(t, 2, everything)
	s.Fleet.Break(node, "NvidiaXID31Error")
	s.Fleet.Break("gpu-2", "NvidiaXID45Error")
	s.stays(node, api.AlertOnly, time.Hour)
	require.Equal(t, 1, s.told(node, api.GPUFaultDetected))
	require.False(t, s.cordoned(node) || s.cordoned("gpu-2"))
}

func TestAnXidOutsideTheCatalogueIsRecordedOnceThePolicyListsIt(t *testing.T) {
	s := enforce(t, 1, "faults: [{name: NvidiaXID45Error, family: gpu, action: alert}]\n"+everything)
	s.Fleet.Break(node, "NvidiaXID45Error")
	s.stays(node, api.AlertOnly, time.Hour)
	require.Equal(t, 1, s.told(node, api.GPUFaultDetected))
	require.False(t, s.cordoned(node))
}

func TestAFaultThatNoRuleNamesIsOnlyRecorded(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [system]}]")
	s.Fleet.Break(node, xid48)
	require.Equal(t, api.Observed, s.stays(node, api.NoRule, time.Hour).Phase)
	require.Equal(t, 1, s.told(node, api.NoRule))
	s.policy(everything)
	s.AwaitHealed(node)
}

func TestAPolicysOwnFaultMatchesByReasonAndThreshold(t *testing.T) {
	s := enforce(t, 2, `faults: [{name: LinkDown, conditionType: RDMA, reasonPattern: "^Port", for: 5m, action: reboot}]
rules: [{faults: [LinkDown]}]`)
	s.Fleet.Break(node, "RDMA", machines.Reading("True", "PortDown"), machines.ByReboot)
	s.Fleet.Break("gpu-2", "RDMA", machines.Reading("True", "Slow"))
	s.stays(node, api.BelowThreshold, 4*time.Minute)
	s.AwaitHealed(node)
	s.changed(node, reboot)
	require.Nil(t, s.Record("gpu-2"))
}

func TestAHealthyReadingResetsAThreshold(t *testing.T) {
	s := enforce(t, 1, everything)
	for range 4 {
		s.Fleet.Break(node, "RuntimeOffline")
		s.Run(80 * time.Second)
		s.Fleet.Mend(node)
		s.Run(5 * time.Second)
	}
	require.Equal(t, api.FaultEnded, s.Status(node).Reason)
	require.Empty(t, s.Reasons(node))
}
