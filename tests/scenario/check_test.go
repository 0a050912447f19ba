package scenario

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/world"
)

const checked = "verify: {job: default/check}"

// useGPUs gives the node a pod that has all its GPUs, under a budget if protected.
func (s scene) useGPUs(protected bool) {
	s.Fleet.Deploy(machines.Workload{Name: "job-" + node, Replicas: 1, Node: node, GPUs: 8, MinAvailable: map[bool]int32{true: 1}[protected]})
	s.Run(2 * world.PodStart)
}

func TestAMachineThatAPersonReturnsIsCheckedWithItsGPUsFree(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, checked)
	s.useGPUs(true)
	s.grant(node, api.VerbHold)
	s.Fleet.Reboot(node)
	s.Run(10 * time.Minute)
	s.grant(node, api.VerbRelease)
	s.stays(node, api.DrainTimedOut, time.Hour)
	require.Empty(t, s.Cluster.Jobs(node), "the check waits for the GPUs, and the budget holds")
	s.unprotect(node)
	s.AwaitReason(node, api.HealthCheckRunning)
	s.ends(node, api.Canceled)
	require.Contains(t, s.Story(node), "passed the Job")
	s.changed(node)
}

func TestAHoldThatChangedNothingEvictsNothing(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, checked)
	s.useGPUs(false)
	s.grant(node, api.VerbHold)
	s.grant(node, api.VerbRelease)
	s.ends(node, api.Canceled)
	require.Zero(t, s.evictions())
	require.False(t, s.cordoned(node))
}

func TestAnEmptyMachineThatAPersonReturnsBrokenTakesNoWork(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, checked)
	s.grant(node, api.VerbHold)
	s.Fleet.Break(node, "NvidiaXID74Error", machines.Unnoticed())
	s.grant(node, api.VerbRelease)
	s.stays(node, api.RepairPlanFailed, time.Hour)
	require.True(t, s.cordoned(node))
}

func TestAFailedCheckClimbsTheLadder(t *testing.T) {
	t.Parallel()
	t.Run("to a repair that helps", func(t *testing.T) {
		s, _ := metal(t, alibaba.ECS, "repair: {actions: [command, reboot]}, "+checked)
		s.Fleet.Break(node, "RuntimeOffline")
		s.Fleet.Break(node, deadlock, machines.Unnoticed())
		s.ends(node, api.Succeeded)
		require.Equal(t, []api.Action{api.ActionCommand, api.ActionReboot}, s.actions(node), s.Story(node))
		require.Len(t, s.own(node), 1)
	})
	t.Run("to the reboot after a command", func(t *testing.T) {
		s, _ := metal(t, alibaba.ECS, "repair: {allowReboot: true}, "+checked)
		s.Fleet.Break(node, "RuntimeOffline")
		s.Fleet.Break(node, deadlock, machines.Unnoticed())
		s.ends(node, api.Succeeded)
		s.changed(node, "RunCommand", reboot)
	})
	t.Run("to a person", func(t *testing.T) {
		s, _ := metal(t, alibaba.ECS, "repair: {actions: [reboot, powercycle]}, "+checked)
		s.Fleet.Break(node, xid48)
		s.Fleet.Break(node, "NvidiaXID74Error", machines.Unnoticed(), machines.ByHardwareRepair)
		s.Run(time.Hour)
		require.Contains(t, s.stays(node, api.RepairPlanFailed, 3*time.Hour).Message, "didn't pass")
		s.changed(node, reboot, reboot)
	})
	t.Run("but not one that never ran", func(t *testing.T) {
		s, _ := metal(t, alibaba.ECS, "repair: {actions: [reboot, powercycle]}, verify: {job: default/typo}")
		s.Fleet.Break(node, xid48)
		s.stays(node, api.RepairPlanFailed, time.Hour)
		s.changed(node, reboot)
	})
}

func TestACheckGoesWithItsPlan(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, "verify: {job: default/long}")
	require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), machines.JobTemplate("long", machines.Checks, time.Hour)))
	s.Fleet.Break(node, xid48)
	s.stays(node, api.HealthCheckRunning, time.Minute)
	require.Len(t, s.Pods(node), 1)
	s.grant(node, api.VerbCancel)
	s.Restart()
	s.Run(2 * time.Minute)
	require.Empty(t, s.Cluster.Jobs(node))
	require.Empty(t, s.Pods(node))
	require.Empty(t, s.Status(node).CheckJobs)
}

func TestACheckThatClaimsItsGPUsIsLeftToTheScheduler(t *testing.T) {
	s, _ := metal(t, alibaba.ECS, checked)
	template := machines.JobTemplate("check", machines.Checks, time.Minute)
	template.Spec.JobTemplate.Spec.Template.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpus", ResourceClaimTemplateName: new("all-gpus")}}
	require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), template))
	s.Fleet.Break(node, xid48)
	s.stays(node, api.HealthCheckRunning, time.Second)
	pod := s.Cluster.Jobs(node)[0].Spec.Template.Spec
	require.Empty(t, pod.NodeName)
	require.Equal(t, []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
		pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields)
	s.AwaitHealed(node)
}
