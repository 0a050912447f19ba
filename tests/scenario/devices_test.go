package scenario

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/marks"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/provider/alibaba"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/sim/memcluster"
	"github.com/nodemend/nodemend/sim/world"
)

var (
	mig = machines.Offer{Resource: "nvidia.com/mig-1g.5gb", PerGPU: 7}
	dra = machines.Offer{Driver: "gpu.nvidia.com"}
)

// offering has one machine with eight GPUs, and no policy yet.
func offering(t *testing.T, offer machines.Offer) scene {
	t.Helper()
	s := empty(t, world.Options{})
	s.Fleet.Add(machines.Spec{Name: node, GPUs: 8, Offer: offer})
	return s
}

func (s scene) loseGPUs(name string, n int) {
	for range n {
		s.Fleet.LoseGPU(name, machines.ByPerson)
	}
	s.Run(time.Minute)
}

// keptOut fails unless the node stays cordoned for that lack until a person is asked.
func (s scene) keptOut(name, lack string) {
	s.t.Helper()
	require.Contains(s.t, s.AwaitReason(name, api.RepairPlanFailed).Message, lack)
	require.True(s.t, s.cordoned(name))
	require.Zero(s.t, s.told(name, api.NodeRecovered), s.Story(name))
}

func TestANodeReturnsOnlyWithItsDevicesWhateverTheyAreCalled(t *testing.T) {
	t.Parallel()
	for lack, offer := range map[string]machines.Offer{
		"7 of its 8 GPUs":                     {},
		"49 of its 56 nvidia.com/mig-1g.5gb":  mig,
		"28 of its 32 nvidia.com/gpu.shared":  {Resource: "nvidia.com/gpu.shared", PerGPU: 4},
		"560 of its 640 aliyun.com/gpu-mem":   {Resource: "aliyun.com/gpu-mem", PerGPU: 80},
		"7 of its 8 amd.com/gpu":              {Resource: "amd.com/gpu"},
		"7 of its 8 huawei.com/Ascend910":     {Resource: "huawei.com/Ascend910"},
		"7 of its 8 gpu.nvidia.com are alloc": dra,
	} {
		t.Run(lack, func(t *testing.T) {
			s := offering(t, offer)
			s.policy(everything)
			s.Fleet.Break(node, xid48)
			s.awaitStep(node, api.StepVerify)
			s.loseGPUs(node, 1)
			s.keptOut(node, lack)
			s.Fleet.Mend(node)
			s.AwaitHealed(node)
		})
	}
}

func TestANodeReturnsOnlyWithItsRDMADevices(t *testing.T) {
	s := offering(t, machines.Offer{RDMA: 4})
	s.policy(everything)
	s.Fleet.LoseRDMA(node, machines.ByPerson)
	s.Fleet.Break(node, "KernelDeadlock")
	s.keptOut(node, "3 of its 4 rdma/hca")
}

func TestGPUsThatWentBeforeTheFaultAreStillExpected(t *testing.T) {
	s := enforce(t, 1, everything)
	s.loseGPUs(node, 8)
	s.Run(48 * time.Hour)
	s.Restart()
	s.Fleet.Break(node, "NvidiaXID119Error")
	s.keptOut(node, "0 of its 8 GPUs")
}

func TestDevicesAreCountedAfterARepairWithNoReboot(t *testing.T) {
	t.Parallel()
	t.Run("a Job", func(t *testing.T) {
		s := enforce(t, 1, "rules: [{faults: [gpu], repair: {action: job, job: default/reset, keepsBoot: true}}]")
		require.NoError(t, s.Cluster.ApplyJobTemplate(t.Context(), machines.JobTemplate("reset", machines.Resets, time.Minute)))
		s.Fleet.Break(node, xid48)
		s.Fleet.SpoilGPU(node, machines.ByPerson)
		s.keptOut(node, "7 of its 8 GPUs")
		require.Zero(t, s.Fleet.Boots(node))
	})
	t.Run("a dismissal", func(t *testing.T) {
		s := enforce(t, 1, everything)
		s.Fleet.Break(node, xid79)
		s.Fleet.SpoilGPU(node, machines.ByPerson)
		s.AwaitReason(node, api.ManualRepairNeeded)
		s.dismiss(node, xid79)
		s.keptOut(node, "7 of its 8 GPUs")
	})
}

func TestANodeThatOffersSomeOfItsGPUsOnPurposeIsReturned(t *testing.T) {
	s := offering(t, machines.Offer{Withheld: 4})
	s.policy(everything)
	s.Fleet.Break(node, xid48)
	s.AwaitHealed(node)
	require.Zero(t, s.told(node, api.NodeNotRecovery))
}

func TestAPersonAcceptsADropThatNodemendWouldNot(t *testing.T) {
	s := enforce(t, 1, everything)
	s.Fleet.SetOffer(node, machines.Offer{Withheld: 4})
	s.Run(time.Hour)
	s.Fleet.Break(node, xid48)
	s.keptOut(node, "4 of its 8 GPUs")
	require.Contains(t, moves(advice.Commands(s.Record(node))), advice.Rebaseline)
	require.Equal(t, "From now on the node is whole with 4 GPUs.", s.ask(node, api.Request{Verb: api.VerbRebaseline}).Message)
	s.AwaitHealed(node)

	s.Run(2 * time.Hour)
	require.NoError(t, s.Cluster.DeletePlan(t.Context(), s.Record(node)))
	s.Fleet.Break(node, xid48)
	s.AwaitHealed(node)
	require.Equal(t, api.Devices{"nvidia.com/gpu": 4}, s.Status(node).Plan.Expect.Devices)
}

func moves(commands []advice.Command) (all []advice.Move) {
	for _, command := range commands {
		all = append(all, command.Move)
	}
	return all
}

func TestAChangeOfNamesOrSharingResetsTheMemory(t *testing.T) {
	t.Parallel()
	shared := func(times int) machines.Offer { return machines.Offer{PerGPU: times} }
	for name, c := range map[string]struct {
		before, after machines.Offer
		replicas      string
	}{
		"to MIG": {after: mig}, "from MIG": {before: mig}, "to DRA": {after: dra},
		"fewer time slices": {shared(4), shared(2), "2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := offering(t, c.before)
			s.policy(everything)
			if c.replicas != "" {
				s.label(node, "nvidia.com/gpu.replicas", c.replicas)
				s.Run(time.Minute)
			}
			s.Fleet.SetOffer(node, c.after)
			s.Run(time.Minute)
			s.Fleet.Break(node, xid48)
			s.AwaitHealed(node)
			require.Zero(t, s.told(node, api.NodeNotRecovery))
		})
	}
}

func TestWithNoMemoryANodeIsHeldToLikeMachinesOrTheCloudAndNeverToNone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind  provider.Kind
		nodes int
		offer machines.Offer
		lose  int
		lack  string
	}{
		"the cloud":        {alibaba.ECS, 1, machines.Offer{}, 2, "6 of its 8 GPUs"},
		"like machines":    {alibaba.Lingjun, 3, mig, 1, "49 of its 56"},
		"like ones by DRA": {alibaba.Lingjun, 3, dra, 8, "0 of its 8 gpu.nvidia.com"},
		"nobody":           {alibaba.Lingjun, 1, dra, 8, "it had a GPU fault, and offers no GPU"},
	} {
		t.Run(name, func(t *testing.T) {
			s := empty(t, world.Options{})
			for _, name := range names(c.nodes) {
				s.Fleet.Add(machines.Spec{Name: name, Kind: c.kind, GPUs: 8, Offer: c.offer})
			}
			s.loseGPUs(node, c.lose)
			s.Fleet.Break(node, xid48)
			s.policy(everything)
			s.keptOut(node, c.lack)
		})
	}
}

func TestAMachineWithNoDevicesOwesNoneForItsNeighbours(t *testing.T) {
	s := enforce(t, 3, everything)
	s.Fleet.Add(machines.Spec{Name: "cpu-1"})
	s.Fleet.Break("cpu-1", "KernelDeadlock")
	s.AwaitHealed("cpu-1")
	require.Empty(t, s.Node("cpu-1").Annotations[memory])
}

func TestAPolicyCanStateTheDevices(t *testing.T) {
	s := enforce(t, 2, "expectDevices: {nvidia.com/gpu: 7}\nmaxParallel: 2\n"+everything)
	s.loseGPUs(node, 1)
	s.loseGPUs("gpu-2", 2)
	s.breakAll(xid48, node, "gpu-2")
	s.ends(node, api.Succeeded)
	s.keptOut("gpu-2", "6 of its 7 GPUs")
	require.False(t, s.ask("gpu-2", api.Request{Verb: api.VerbRebaseline}).Accepted)
}

func TestSlicesThatCannotBeReadReturnNoNode(t *testing.T) {
	s := offering(t, dra)
	s.policy(everything)
	s.Cluster.Intercept(func(request memcluster.Request) error {
		if request.Resource == "resourceslices" {
			return errors.New("not allowed")
		}
		return nil
	})
	s.Fleet.Break(node, xid48)
	s.keptOut(node, "ResourceSlices can't be read (not allowed)")
}

func TestAHealthyNodeCostsOneWriteHoweverItsDevicesComeAndGo(t *testing.T) {
	s := enforce(t, 3, everything)
	for range 5 {
		s.Fleet.Reboot(node)
		s.loseGPUs("gpu-2", 3)
		s.Run(5 * time.Minute)
		s.Fleet.Mend("gpu-2")
		s.Run(time.Hour)
	}
	require.Equal(t, 3, s.writes("nodes"))
	require.Empty(t, slices.Concat(s.Reasons(node), s.Reasons("gpu-2")))
}

func TestAGPUThatWasUnhealthyBeforeThePolicyIsStillExpected(t *testing.T) {
	s := empty(t, world.Options{})
	s.Fleet.Add(machines.Spec{Name: node, GPUs: 8})
	s.Fleet.SpoilGPU(node, machines.ByPerson)
	s.policy(everything)
	s.Fleet.Break(node, xid48)
	s.keptOut(node, "7 of its 8 GPUs")

	s.grant(node, api.VerbRebaseline)
	s.ends(node, api.Succeeded)
	s.Run(2 * time.Hour)
	s.Fleet.Break(node, xid48)
	s.awaitStep(node, api.StepVerify)
	s.ends(node, api.Succeeded)
}

func TestAMemoryOfRDMADevicesAloneSaysNothingOfGPUs(t *testing.T) {
	s := offering(t, machines.Offer{RDMA: 4, Withheld: 8})
	s.policy(everything)
	s.Fleet.Break(node, "NvidiaGPUInitFailed")
	s.awaitStep(node, api.StepVerify)
	s.Fleet.SetOffer(node, machines.Offer{RDMA: 4, Withheld: 3})
	s.keptOut(node, "5 of its 8 GPUs")
}

func TestToStateOneKindOfDeviceLeavesTheOtherExpected(t *testing.T) {
	s := offering(t, machines.Offer{RDMA: 4})
	s.policy("expectDevices: {rdma/hca: 4}\n" + everything)
	s.Fleet.Break(node, xid48)
	s.loseGPUs(node, 1)
	s.keptOut(node, "7 of its 8 GPUs")
	s.grant(node, api.VerbRebaseline)
	s.ends(node, api.Succeeded)
}

func TestSoundGPUsMayBeSplitAnewDuringAPlan(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(s scene, relabel func()){
		"by a reboot": func(s scene, relabel func()) {
			relabel()
			s.Run(time.Minute)
			s.ask(node, api.Request{Verb: api.VerbRepair, Action: api.ActionReboot})
			s.awaitStep(node, api.StepVerify)
			s.Fleet.SetOffer(node, mig)
		},
		"under a hold": func(s scene, relabel func()) {
			s.grant(node, api.VerbHold)
			relabel()
			s.Fleet.SetOffer(node, mig)
			s.grant(node, api.VerbRelease)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := enforce(t, 1, everything)
			play(s, func() { s.label(node, "nvidia.com/mig.config", "all-1g.5gb") })
			s.Run(10 * time.Minute)
			require.False(t, s.cordoned(node), s.Story(node))
			require.Equal(t, api.Devices{string(mig.Resource): 56}, marks.Remembered(s.Node(node)).Devices)
		})
	}
}
