package page_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/faults"
	"github.com/nodemend/nodemend/shared/text"
)

// miscounted lists each count in a pool's heading that differs from the cells below, and each kind of cell that has none.
const miscounted = `[...document.querySelectorAll('.area')].flatMap(area => ['NeedsPerson', 'Waiting', 'Working', 'Held', 'Noted', 'probation'].filter(look =>
	parseInt(area.querySelector('.tally:has(.' + look + ')')?.innerText.replace(',', '') ?? 0) !== area.querySelectorAll('.cell.' + look).length))`

func (b *browser) fleet(t *testing.T, s *scene) {
	b.open(t, s.server.URL)
	b.await(t, "#needs", "a100-3.*DrainTimedOut")
	b.await(t, "#cost", "Repeat offenders.*h100-4")
	b.photograph(t, "small")
	assert.Equal(t, "(3) nodemend: simulated cluster", b.eval(t, "document.title"))
	assert.Equal(t, "20", b.count(t, ".cell"))
	assert.Equal(t, "4", b.count(t, ".hypernode .cell"))
	assert.Empty(t, b.eval(t, miscounted))
	assert.Regexp(t, `(?s)4 being repaired.*fuse: 1 of 5`, b.text(t, ".area:has(.hypernode) header"))

	records, err := s.Cluster.Plans(t.Context())
	require.NoError(t, err)
	total := report.Of(records, report.Period{To: s.Now()}, s.Now()).Total
	assert.Contains(t, b.text(t, ".figures"), fmt.Sprintf("%.1f\nGPU-hours", total.GPUHours.OutOfService))
	assert.Contains(t, b.text(t, ".figures"), fmt.Sprint(total.Open, " still open"))
	assert.Greater(t, total.GPUHours.OutOfService, 8*3.5, "the node that is still held counts")

	status := s.Status("lingjun-1")
	assert.Contains(t, b.text(t, `.row[data-node="lingjun-1"]`), "Verifying for "+text.Duration(s.Now().Sub(status.Since.Time).Round(time.Second)), "not the plan's length")

	b.call(t, "Emulation.setTimezoneOverride", object{"timezoneId": "Asia/Shanghai"}, nil)
	defer b.call(t, "Emulation.setTimezoneOverride", object{"timezoneId": ""}, nil)
	b.open(t, s.server.URL+"/#h100-4")
	b.await(t, "#node", "the cloud starts at May 7 14:")
	assert.NotRegexp(t, `UTC|\dZ`, b.text(t, "body"))
	b.eval(t, "location.hash = '#a100-8'")
	b.await(t, "#node", "Until\\s+16:\\S+ CST")
	assert.Empty(t, b.complaints)
}

func (b *browser) devicesAndWaits(t *testing.T, s *scene) {
	b.open(t, s.server.URL)
	b.await(t, "#waits", `2 machines.*h100-2.*held by on-call \("GPU 3 is being replaced"\), ticket OPS-4711.*3h.* 30 GPU-hours.*a100-6.*nobody has taken it`)
	assert.Contains(t, b.text(t, `.cell[href="#h100-2"]`), "held by on-call")

	b.eval(t, "location.hash = '#h100-2'")
	b.await(t, "#node", "ticket OPS-4711.*8 GPUs.*GPU 3 has NvidiaXID74Error.*serial .*4 links")
	b.resize(t, 1640, 1000)
	b.photograph(t, "manual")
	assert.Equal(t, "GPU 3\nfaulty", b.text(t, ".tile.NeedsPerson"))
	assert.Equal(t, "11", b.count(t, ".tile.Idle"))

	b.eval(t, "location.hash = '#a100-6'")
	b.await(t, "#node", "mlx5_2 port 1 has RDMAPortDown")
	assert.Equal(t, "1", b.count(t, ".tile.NeedsPerson"))

	b.press(t, "Escape", "/")
	b.write(t, "ops-47")
	b.await(t, "#waits", "1 machine")
	assert.Equal(t, "1", b.count(t, ".cell:not(.faded)"))
	assert.Empty(t, b.complaints)
}

func (b *browser) probation(t *testing.T) {
	s := newScene(t, "1", "5")
	s.ApplyPolicy(`{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: gpu}, spec: {mode: Enforce, probation: 3h, rules: [{faults: [gpu]}]}}`)
	s.Fleet.Add(pool("a", 3)...)
	s.pass(time.Minute)
	b.open(t, s.server.URL)
	b.await(t, "#map", "3 nodes")
	assert.NotContains(t, b.text(t, "#map"), "probation")

	s.Fleet.Break("a-2", "NvidiaXID48Error")
	s.pass(time.Hour)
	b.await(t, `.cell[href="#a-2"]`, "on probation")
	assert.Empty(t, b.eval(t, miscounted))
	b.press(t, "/")
	b.write(t, "probation")
	b.press(t, "Enter")
	b.await(t, "#node", "^a-2.*On probation.*for another 2h.*1 past incident.*NvidiaXID48Error")
	b.resize(t, 320, 700)
	b.photograph(t, "probation")
	assert.Empty(t, b.eval(t, overhanging))

	s.pass(3 * time.Hour)
	b.await(t, "#node", "^(?!.*(On probation|for another)).*past incident")
	b.press(t, "Escape")
	b.await(t, `.cell[href="#a-2"]`, "no fault")
	assert.Empty(t, b.complaints)
}

func (b *browser) hyperNodeAndFuse(t *testing.T) {
	s := newScene(t, "1", "2")
	s.ApplyPolicy(`{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: gpu},
		spec: {mode: Enforce, fuse: 2, hyperNodeMayExceed: true, rules: [{faults: [gpu, node], drain: {approval: true}}]}}`)
	s.Fleet.Add(pool("a", 4)...)
	s.Fleet.AddHyperNode("hn-7", pool("rack", 2)...)
	s.pass(time.Minute)
	s.Fleet.Break("rack-1", faults.HyperNodePrefix+faults.LingjunReboot)
	for _, node := range []string{"a-1", "a-2", "a-3"} {
		s.Fleet.Break(node, "NvidiaXID48Error")
	}
	s.pass(6 * time.Minute)
	require.Equal(t, api.FuseOpen, s.Status("a-3").Reason)
	b.open(t, s.server.URL+"/#a-3")
	b.await(t, "#node", "You can")
	b.await(t, "#needs", "FuseOpen")
	for _, where := range []string{"#needs", "#node"} {
		assert.Equal(t, "2", b.count(t, where+` :is([data-copy^="nodemend dismiss -l"], [data-copy*="--override-fuse"])`), where)
	}

	b.press(t, "Escape", "/")
	b.write(t, "hn-7")
	b.await(t, "#needs", "^[^/]*rack-1.*rack-2")
	b.click(t, `[data-copy="nodemend approve --hypernode hn-7"]`)
	b.await(t, "#needs", "Copied")
	assert.Equal(t, "nodemend approve --hypernode hn-7", b.eval(t, "navigator.clipboard.readText()"))
	assert.Empty(t, b.complaints)
}
