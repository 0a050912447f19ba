package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/incidents"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
)

const deadlock = "KernelDeadlock"

func (s scene) onProbation(name string) bool {
	s.t.Helper()
	n := s.Node(name)
	tainted := slices.Contains(n.Spec.Taints, corev1.Taint{Key: api.ProbationKey, Value: "true", Effect: corev1.TaintEffectPreferNoSchedule})
	require.Equal(s.t, tainted, n.Labels[api.ProbationKey] == "true", "the label and the taint go together")
	return tainted
}

// suffers breaks a node, sees it healed, and lets the recurrence window pass.
func (s scene) suffers(name, fault string, options ...machines.Option) {
	s.t.Helper()
	s.Fleet.Break(name, fault, options...)
	s.Await(name, "get a plan", func(now api.RepairPlanStatus) bool { return now.OpenPlan() != nil })
	s.AwaitHealed(name)
	s.Run(61 * time.Minute)
}

func (s scene) own(name string) []api.Incident {
	return incidents.Own(s.Node(name), s.Status(name).Incidents)
}

func TestARepairedMachineIsOnProbationFromBeforeItsUncordonForAWeek(t *testing.T) {
	s := slow(t, 1, everything)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.Verifying)
	require.False(t, s.onProbation(node))
	unmarked := false
	s.Cluster.Intercept(func(memcluster.Request) error {
		unmarked = unmarked || !s.cordoned(node) && !s.onProbation(node)
		return nil
	})
	s.AwaitHealed(node)
	require.False(t, unmarked, "no pod could have found it unmarked")
	require.WithinDuration(t, s.Now().Add(7*day), s.Status(node).ProbationUntil.Time, time.Minute)
	s.Restart()
	s.Run(7*day - time.Hour)
	require.True(t, s.onProbation(node))
	s.Run(2 * time.Hour)
	require.False(t, s.onProbation(node))
	require.Nil(t, s.Status(node).ProbationUntil)
	require.NotContains(t, s.Node(node).Annotations, "nodemend.io/probation-after")
}

func TestProbationEndsEarlyAndStaysEnded(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(scene){
		"a person removes the taint": func(s scene) { s.Cluster.EditNode(node, func(n *corev1.Node) { n.Spec.Taints = nil }) },
		"a person removes the label": func(s scene) { s.Cluster.EditNode(node, func(n *corev1.Node) { delete(n.Labels, api.ProbationKey) }) },
		"it is turned off":           func(s scene) { s.policy("probation: 0s\n" + everything) },
		"the policy goes":            func(s scene) { s.Cluster.DeletePolicy("test") },
	} {
		t.Run(name, func(t *testing.T) {
			s := slow(t, 1, everything)
			s.suffers(node, xid48)
			require.True(t, s.onProbation(node))
			end(s)
			s.Run(time.Hour)
			require.False(t, s.onProbation(node))
		})
	}
}

func TestOnlyAFaultOfItsOwnThatCallsForAResetOrMoreIsAnIncident(t *testing.T) {
	t.Parallel()
	for name, happen := range map[string]func(scene){
		"maintenance": func(s scene) { s.suffers(node, maintenance) },
		"a command":   func(s scene) { s.suffers(node, "NTPProblem") },
		"a request": func(s scene) {
			s.ask(node, api.Request{Verb: api.VerbRepair, Action: api.ActionReboot})
			s.ends(node, api.Succeeded)
		},
		"a hold": func(s scene) {
			s.grant(node, api.VerbHold)
			s.Fleet.Reboot(node)
			s.Run(time.Hour)
			s.grant(node, api.VerbRelease)
		},
		"a fault that is dismissed": func(s scene) {
			s.policy("rules: [{faults: [gpu], repair: {approval: true}}]")
			s.Fleet.Break(node, xid48)
			s.AwaitReason(node, api.ApprovalRequired)
			s.dismiss(node, xid48)
		},
		"a hold with the power off": func(s scene) {
			s.policy("rules: [{faults: [system], repair: {action: reboot}}]")
			s.grant(node, api.VerbHold)
			s.Fleet.Break(node, "Ready")
			s.Run(time.Hour)
			s.Fleet.Reboot(node)
			s.Run(time.Hour)
			s.grant(node, api.VerbRelease)
		},
		"someone else's slow reboot": func(s scene) {
			s.setCordon(node, true)
			s.Fleet.Break(node, "Ready")
			s.AwaitReason(node, api.ApprovalRequired)
			s.Fleet.Reboot(node)
			s.Run(time.Hour)
			s.setCordon(node, false)
		},
		"a fault that is dismissed during a hold for maintenance": func(s scene) {
			s.Fleet.Break(node, maintenance)
			s.AwaitReason(node, api.Verifying)
			s.grant(node, api.VerbHold)
			s.Run(time.Hour)
			s.Fleet.Break(node, xid48)
			s.Run(time.Minute)
			s.dismiss(node, xid48)
			s.grant(node, api.VerbRelease)
		},
		"a fault that is dismissed after a cancel": func(s scene) {
			s.policy("rules: [{faults: [gpu], repair: {approval: true}}]")
			s.Fleet.Break(node, xid48)
			s.AwaitReason(node, api.ApprovalRequired)
			s.grant(node, api.VerbCancel)
			s.Run(time.Hour)
			s.dismiss(node, xid48)
		},
		"a fault that is only alerted": func(s scene) {
			s.policy("rules: [{faults: [gpu], repair: {action: alert}}]")
			s.Fleet.Break(node, xid48)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := slow(t, 1, everything)
			happen(s)
			s.Run(time.Hour)
			require.False(t, s.cordoned(node), s.Story(node))
			require.Empty(t, s.Status(node).Incidents)
			require.False(t, s.onProbation(node))
		})
	}
}

func TestAMachineThatAPersonRepairsIsOnProbationFromItsReturn(t *testing.T) {
	t.Parallel()
	for name, heldFirst := range map[string]bool{"held for its fault": false, "held before its fault": true} {
		t.Run(name, func(t *testing.T) {
			s := slow(t, 1, "probation: 2h\nrules: [{faults: [gpu], repair: {action: manual}}]")
			if heldFirst {
				s.grant(node, api.VerbHold)
			}
			s.Fleet.Break(node, xid48)
			s.Run(time.Minute)
			s.grant(node, api.VerbHold)
			s.Run(5 * time.Hour)
			s.Fleet.Reboot(node)
			s.Run(time.Hour)
			s.grant(node, api.VerbRelease)
			s.Run(time.Hour)
			require.True(t, s.onProbation(node), s.Story(node))
			require.Equal(t, api.ActionManual, s.own(node)[0].Repairs[0].Action)
		})
	}
}

func TestTheThirdIncidentInAFortnightGoesToAPersonWithItsHistory(t *testing.T) {
	s := slow(t, 1, everything)
	s.suffers(node, xid48)
	s.Run(3 * day)
	s.suffers(node, deadlock)
	s.Run(3 * day)
	s.work(node, false)
	s.Fleet.Break(node, deadlock)
	status := s.stays(node, api.FaultRecurred, time.Hour)
	require.Contains(t, status.Message, "3 incidents within 14d. Before this one: KernelDeadlock on 9 May (reboot) and NvidiaXID48Error on 6 May (reboot)")
	require.Empty(t, s.Pods(node))
	require.Empty(t, status.SlotPool, "it keeps no other node waiting")
	s.changed(node, reboot, reboot)

	s.Fleet.Mend(node)
	s.stays(node, api.FaultRecurred, 5*time.Hour)
	s.grant(node, api.VerbRelease)
	s.AwaitHealed(node)
	require.Len(t, s.own(node), 3)
	require.True(t, s.onProbation(node))
}

func TestRepeatsGoByThePolicy(t *testing.T) {
	t.Parallel()
	for spec, reboots := range map[string]int{"{count: 2}": 1, "{count: 0}": 4, "{within: 90m}": 4, "{count: 4, within: 1d}": 3} {
		t.Run(spec, func(t *testing.T) {
			s := slow(t, 1, "repeats: "+spec+"\n"+everything)
			for range 4 {
				s.Fleet.Break(node, xid48)
				s.Run(80 * time.Minute)
			}
			s.changed(node, slices.Repeat([]string{reboot}, reboots)...)
		})
	}
}

func TestAPersonCanHaveARepeatRepaired(t *testing.T) {
	s := slow(t, 1, "repeats: {count: 2}\n"+everything)
	s.suffers(node, xid48)
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.FaultRecurred)
	s.grant(node, api.VerbRetry)
	s.AwaitHealed(node)
	s.changed(node, reboot, reboot)
	require.Len(t, s.own(node), 2)
}

func TestARebootAfterACommandIsWithheldFromARepeat(t *testing.T) {
	s := slow(t, 1, "repeats: {count: 2}\nrules: [{faults: [system], repair: {allowReboot: true}}]")
	s.suffers(node, "RuntimeOffline", machines.ByReboot)
	s.Fleet.Break(node, "RuntimeOffline", machines.ByReboot)
	require.Empty(t, s.stays(node, api.FaultRecurred, time.Hour).SlotPool)
	s.changed(node, "RunCommand", reboot, "RunCommand")
}

func TestOneOutageIsOneIncidentWhateverItTakes(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, "repair: {actions: [reboot, job, powercycle, manual], job: default/reboot}")
	s.Fleet.Break(node, xid48, machines.ByHardwareRepair)
	s.Fleet.Break(node, "NvidiaXID95Error")
	s.AwaitReason(node, api.ManualRepairNeeded)
	own := s.own(node)
	require.Len(t, own, 1)
	require.Len(t, own[0].Faults, 2)
	var tried []api.Action
	for _, attempt := range own[0].Repairs {
		require.NotEmpty(t, attempt.Failure)
		tried = append(tried, attempt.Action)
	}
	require.Equal(t, []api.Action{api.ActionReboot, api.ActionJob, api.ActionPowerCycle}, tried)
}

func TestHistoryFollowsTheMachineAndNotItsName(t *testing.T) {
	t.Parallel()
	twice := func(t *testing.T) scene {
		s := slow(t, 1, everything)
		s.suffers(node, xid48)
		s.suffers(node, deadlock)
		return s
	}
	t.Run("another machine under the name", func(t *testing.T) {
		s := twice(t)
		s.Fleet.Replace(node)
		s.Run(time.Hour)
		require.False(t, s.onProbation(node))
		s.suffers(node, xid48)
	})
	t.Run("the machine under another name", func(t *testing.T) {
		s := twice(t)
		s.Fleet.Leave(node)
		s.Run(time.Hour)
		s.Fleet.Rename(node, "renamed")
		s.Run(time.Hour)
		require.True(t, s.onProbation("renamed"))
		policies, err := s.Cluster.Policies(t.Context())
		require.NoError(t, err)
		require.Empty(t, policies[0].Status.Inheritances, "they have been taken in")
		s.Fleet.Break("renamed", xid48)
		s.AwaitReason("renamed", api.FaultRecurred)
	})
}

func TestAGPUTakesItsHistoryAlong(t *testing.T) {
	s := guarded(t, everything, false)
	s.suffers(node, xid48, machines.OnDevice(3))
	s.suffers(node, "NvidiaXID95Error", machines.OnDevice(3))
	serial := s.Fleet.GPUSerial(node, 3)
	s.Fleet.SwapGPUs(node, "gpu-2", 3)
	s.Run(20 * time.Minute)
	require.Empty(t, s.own(node))
	require.Equal(t, serial, s.own("gpu-2")[1].GPU().Serial)
	require.False(t, s.onProbation("gpu-2"), "that machine wasn't repaired")

	s.suffers(node, xid48, machines.OnDevice(3))
	s.Fleet.Break("gpu-2", xid48, machines.OnDevice(3))
	s.AwaitReason("gpu-2", api.FaultRecurred)
}

func TestAServiceIsSentTheClaim(t *testing.T) {
	s, vendor := metal(t, provider.Other, "repair: {actions: [job, external], job: default/reboot, service: bmc}")
	s.Fleet.Add(machines.Spec{Name: "gpu-2", Kind: provider.Other, GPUs: 8, Agent: true})
	s.Run(time.Minute)
	s.Fleet.Break("gpu-2", xid48, machines.OnDevice(2), machines.ByHardwareRepair)
	s.AwaitReason("gpu-2", api.ExternalRepair)
	claim := vendor.requests[0].Claim
	require.Equal(t, "580.0-simulated", claim.Machine.GPUDriver)
	require.Equal(t, s.Fleet.GPUSerial("gpu-2", 2), claim.Devices[2].Serial)
	require.True(t, claim.Devices[2].Suspect && !claim.Devices[1].Suspect)
	require.Contains(t, claim.Incidents[0].Faults[0].Evidence, "Xid")
	require.Equal(t, "job", claim.Incidents[0].Repairs[0].Action)
}

func TestARepeatThatRestartsByItselfStaysOut(t *testing.T) {
	s := slow(t, 1, "repeats: {count: 2}\nrules: [{faults: [gpu, system], repair: {action: reboot}}]")
	s.suffers(node, xid48)
	s.Fleet.Break(node, "Ready")
	s.AwaitReason(node, api.FaultRecurred)
	s.Fleet.Reboot(node)
	s.stays(node, api.FaultRecurred, 3*time.Hour)
	s.grant(node, api.VerbRelease)
	s.AwaitHealed(node)
}

func TestARepeatGetsNoRepairForALaterFaultOnceItsFirstIncidentIsOld(t *testing.T) {
	s := slow(t, 1, "repeats: {count: 2, within: 2h}\nrules: [{faults: [gpu], repair: {action: reboot}}, {faults: [system], repair: {action: manual}}]")
	s.suffers(node, xid48)
	s.Fleet.Break(node, xid48)
	s.stays(node, api.FaultRecurred, 3*time.Hour)
	s.Fleet.Break(node, deadlock)
	s.Run(time.Hour)
	require.Equal(t, deadlock, s.stays(node, api.FaultRecurred, time.Hour).Fault)
}

func TestAMachineThatComesBackFromItsVendorAsANewNodeIsOnProbation(t *testing.T) {
	s := slow(t, 1, "probation: 2h\nrules: [{faults: [gpu], repair: {action: manual}}]")
	s.Fleet.Break(node, xid48)
	s.AwaitReason(node, api.ManualRepairNeeded)
	s.Fleet.Leave(node)
	s.Run(5 * time.Hour)
	s.Fleet.Reboot(node)
	s.Fleet.Rejoin(node)
	s.Run(time.Hour)
	require.True(t, s.onProbation(node))
}

func TestAFlapThatAPersonMendsAndReleasesIsAnIncident(t *testing.T) {
	s := enforce(t, 1, "rules: [{faults: [system], for: 5m, count: 2, within: 1h, repair: {action: manual}}]")
	s.flap("RuntimeOffline", 2, time.Minute)
	s.grant(node, api.VerbHold)
	s.grant(node, api.VerbRelease)
	s.AwaitHealed(node)
	require.True(t, s.onProbation(node))
}
