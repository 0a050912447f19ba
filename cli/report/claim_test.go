package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/claims"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/core/marks"
)

var claimed = time.Date(2031, 5, 20, 9, 0, 0, 0, time.UTC)

func incidentOn(id, machine, gpu string, daysAgo int) api.Incident {
	at := metav1.NewMicroTime(claimed.AddDate(0, 0, -daysAgo))
	incident := api.Incident{ID: id, Plan: id, Node: "gpu-1", Machine: machine, At: at, EndedAt: &at, Faults: []api.Symptom{{Name: "NvidiaXID48Error", Since: at, Source: api.FromAgent}}}
	if gpu != "" {
		incident.Faults[0].Device = &api.Device{Kind: api.KindGPU, Address: "0000:1b:00.0", Serial: gpu}
	}
	return incident
}

func recordWith(name string, all ...api.Incident) api.RepairPlan {
	return api.RepairPlan{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: api.RepairPlanStatus{Incidents: all}}
}

func TestAClaimHasWhatAVendorAsksForAndNoMarkupOfTheNodes(t *testing.T) {
	node := &corev1.Node{Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{SystemUUID: "M1"}}}
	marks.SetCheckup(node, api.Checkup{At: metav1.NewTime(claimed), Inventory: api.Inventory{
		Driver: "580.1", System: api.System{Serial: "SN-7", BIOS: "2.4"},
		GPUs:  []api.GPU{{Device: api.Device{Kind: api.KindGPU, Address: "0000:1b:00.0", Serial: "111"}, Model: "H100 | x", VBIOS: "96.00"}},
		Ports: []api.Port{{Name: "mlx5_0", Number: 1, Firmware: "28.39"}, {Name: "mlx5_0", Number: 2, Firmware: "28.39"}},
	}})
	ours := incidentOn("b", "m1", "111", 1)
	ours.Faults[0].Evidence = "Xid 48 `\n# [click](http://x) <b>"
	ours.Repairs = []api.Attempt{{Action: api.ActionReset, At: ours.At, Failure: "it is still there"}}
	record := recordWith("gpu-1", incidentOn("a", "m1", "swapped-out", 2), ours, incidentOn("c", "another machine", "", 1))

	var page strings.Builder
	require.NoError(t, WriteClaim(&page, claims.Of(&record, node, faults.Builtin(), claimed)))
	for _, want := range []string{
		"- Serial: `SN-7`\n", "- BIOS: `2.4`\n", "- GPU driver: `580.1`\n", "## Incident 1 of 1: 2031-05-19 09:00\n",
		"| **yes** | `gpu` | `H100 \\| x` | `0000:1b:00.0` | `111` |  | `96.00` |\n",
		"  - Evidence: `Xid 48 ' # [click](http://x) <b>`\n", "`reset`, which didn't help: `it is still there`\n",
	} {
		require.Contains(t, page.String(), want)
	}
	require.Equal(t, 1, strings.Count(page.String(), "28.39"), "an adapter stands once")
	require.NotContains(t, page.String(), "swapped-out")

	pulled := claims.OfGPU("swapped-out", &record, node, faults.Builtin(), claimed)
	require.Len(t, pulled.Incidents, 1)
	require.False(t, pulled.Devices[0].Suspect, "the GPU that has its place")
	require.Equal(t, "swapped-out", pulled.Devices[2].Serial)
}

func TestWhatToSendBack(t *testing.T) {
	moved := incidentOn("2", "m1", "111", 5)
	open := incidentOn("9", "m4", "", 40)
	open.EndedAt = nil
	waiting := recordWith("gpu-4", open)
	waiting.Status.Plan = &api.Plan{ID: "9", Recurrence: "it came back"}
	records := []api.RepairPlan{
		recordWith("gpu-1", incidentOn("1", "m1", "111", 9), moved, incidentOn("3", "m1", "", 4)),
		recordWith("gpu-2", moved, incidentOn("4", "m2", "111", 1)),
		recordWith("gpu-3", incidentOn("5", "m3", "", 50), incidentOn("6", "m3", "", 3), incidentOn("7", "m3", "333", 2), incidentOn("8", "m3", "", 1)),
		waiting,
	}
	var got []string
	for _, one := range suspects(records, Period{From: claimed.AddDate(0, 0, -30), To: claimed}) {
		got = append(got, one.Kind+" "+one.ID+": "+one.Why)
	}
	require.Equal(t, []string{"gpu 111: 3 incidents", "machine m3: 3 incidents", "machine m4: a repair didn't help"}, got)
}
