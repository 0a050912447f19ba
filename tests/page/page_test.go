// Package page_test drives the page in a real browser, on what the real functions did in a simulated world.
package page_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
)

func TestThePage(t *testing.T) {
	b := newBrowser(t)
	small := smallFleet(t)
	t.Run("the fleet", func(t *testing.T) { b.fleet(t, small) })
	t.Run("devices and waits", func(t *testing.T) { b.devicesAndWaits(t, small) })
	t.Run("by keyboard", func(t *testing.T) { b.byKeyboard(t, small) })
	t.Run("on a phone", func(t *testing.T) { b.onAPhone(t, small) })
	t.Run("updates", func(t *testing.T) { b.updates(t, small) })
	t.Run("probation", b.probation)
	t.Run("a hypernode and a fuse", b.hyperNodeAndFuse)
	t.Run("no healer, no cluster, no server", b.outages)
	t.Run("focus follows the node", b.focusFollowsTheNode)
	t.Run("hostile text", b.hostileText)
	t.Run("a large fleet", b.largeFleet)
}

func (b *browser) updates(t *testing.T, s *scene) {
	b.open(t, s.server.URL)
	b.await(t, "#needs", "a100-3.*DrainTimedOut")
	b.click(t, `[data-copy="nodemend approve h100-4"]`)
	b.await(t, "#needs", "Copied")
	assert.Equal(t, "nodemend approve h100-4", b.eval(t, "navigator.clipboard.readText()"))

	b.click(t, `.cell[href="#h100-4"]`)
	b.await(t, "#node .waterfall", "repair: ApprovalRequired")
	b.resize(t, 1360, 1400)
	b.photograph(t, "node")
	why, shown := explain.Why(s.facts, "h100-4"), b.text(t, "#node")
	for _, said := range []string{"ECS says: The simulated host", why.Message, why.Next[2].Line, why.Next[2].Effect, "NvidiaXID95Error succeeded"} {
		assert.Contains(t, shown, said)
	}

	b.eval(t, "getSelection().selectAllChildren(document.querySelector('#node .lead'))")
	s.pass(time.Hour)
	b.await(t, "#node", "ApprovalRequired for 1h")
	assert.Equal(t, why.Message, strings.TrimSpace(b.eval(t, "getSelection()")), "an update must not undo the reader's selection")
	s.Approve("h100-4", "on-call")
	s.pass(time.Second)
	b.await(t, "#node .steps", "approved by on-call")
	b.await(t, "#counts", "^2\nNeeds you")
	b.press(t, "Escape")
	assert.Equal(t, "1", b.count(t, "#node[hidden]"))

	backgrounds := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		b.prefer(t, scheme)
		backgrounds[b.eval(t, "getComputedStyle(document.body).backgroundColor")] = true
	}
	assert.Len(t, backgrounds, 2)
	assert.Empty(t, b.complaints)

	b.eval(t, "location.hash = '#no-such-node%%'")
	b.await(t, "#node", "There is no node of this name")
	b.open(t, strings.Replace(s.server.URL, "127.0.0.1", "rebound.test", 1)+"/data/fleet")
	b.await(t, "body", "^This page answers only to localhost")
}

func (b *browser) focusFollowsTheNode(t *testing.T) {
	s := newScene(t, "9", "9")
	nodes := pool("a", 4)
	for i := range nodes {
		nodes[i].LocalDisks = 1 // A redeploy then needs approval.
	}
	s.Fleet.Add(nodes...)
	ask := func(node string) {
		s.Fleet.Break(node, "SystemMaintenance.Redeploy")
		s.pass(6 * time.Minute)
	}
	approve := func(node string) {
		s.Approve(node, "a colleague")
		s.pass(time.Second)
		b.await(t, "#plans", node)
	}
	for _, node := range []string{"a-4", "a-3", "a-2", "a-1"} {
		ask(node)
	}
	b.open(t, s.server.URL)
	b.await(t, "#needs", "a-4.*a-3.*a-2.*a-1")

	b.focus(t, `[data-copy="nodemend approve a-2"]`)
	approve("a-4")
	b.press(t, "Enter")
	b.await(t, "#needs", "Copied")
	assert.Equal(t, "nodemend approve a-2", b.eval(t, "navigator.clipboard.readText()"), "a card above has left")

	approve("a-2")
	assert.Equal(t, "#a-2", b.focused(t), "its own card has left")

	b.focus(t, `#plans [href="#a-4"]`)
	approve("a-3")
	assert.Equal(t, "#a-4", b.focused(t), "a row has come")

	b.focus(t, `.cell[href="#a-3"]`)
	s.Fleet.Add(machines.Spec{Name: "a-0", Pool: "a"}, machines.Spec{Name: "first", Pool: "0"})
	s.pass(time.Second)
	b.await(t, "#map", "first")
	assert.Equal(t, "#a-3", b.focused(t), "a cell and a pool have come")
	assert.Equal(t, "1", b.count(t, ".cell:focus"))

	b.click(t, `#needs [href="#a-1"]`)
	b.await(t, "#node", "You can")
	b.focus(t, `#node [data-copy="nodemend approve a-1"]`)
	approve("a-1")
	b.await(t, "#node .steps", "approved by")
	assert.Equal(t, "Node", b.focused(t), "no other command takes its place")
	assert.Empty(t, b.complaints)
}

func (b *browser) hostileText(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)></p><script>alert(2)</script> `nodemend cancel --all` [a](http://a.test)"
	s := newScene(t, "1", "5")
	s.Fleet.Add(machines.Spec{Name: "constructor", GPUs: 8}, machines.Spec{Name: "ap-southeast-1.192.168.100.200"})
	s.pass(time.Minute)
	s.Fleet.Break("constructor", "NvidiaXID145Error", machines.Saying("\x1b[2J\u202e"+hostile))
	s.pass(time.Minute)
	b.open(t, s.server.URL+"/#constructor")
	b.await(t, "#node", "Evidence")
	b.await(t, "#plans", "constructor.*no plan")
	assert.Contains(t, b.text(t, "#node"), ": "+hostile)
	assert.Equal(t, "false", b.eval(t, "[...document.querySelectorAll('.cell span')].some(e => e.scrollWidth > e.clientWidth)"), "a name is cut")
	assert.Equal(t, "0", b.count(t, `main img, aside img, body script, a:not([href^="#"]), [data-copy*="--all"]`))

	s.ask(t, "constructor", api.Request{Verb: api.VerbHold, Reason: hostile, Ticket: "javascript:alert(3)"})
	s.pass(time.Minute)
	b.await(t, "#waits", "constructor.*javascript:alert")
	assert.Contains(t, b.text(t, "#waits"), hostile)
	assert.Equal(t, "0", b.count(t, `main img, aside img, body script, a:not([href^="#"]), [data-copy*="--all"]`))
	assert.Empty(t, b.complaints)
}

func (b *browser) largeFleet(t *testing.T) {
	s := largeFleet(t)
	b.open(t, s.server.URL)
	b.await(t, "#map", "5,000 nodes.*fuse open")
	b.await(t, "#cost", "GPU-hours")
	b.photograph(t, "large")
	b.resize(t, 1360, 2000)
	b.photograph(t, "whole")
	assert.Equal(t, "5000", b.count(t, ".cell"))
	b.await(t, ".need", "FuseOpen.*The fuse is open.*nodemend dismiss -l")
	assert.Equal(t, "7", b.count(t, ".need"), "the pool, and six nodes")
	b.focus(t, "#needs .more")
	b.press(t, "Enter")
	assert.Equal(t, "11", b.count(t, ".need"))
	assert.Equal(t, "Show fewer", b.focused(t))
	b.press(t, "Enter")
	assert.Equal(t, "Show 4 more", b.focused(t))

	b.press(t, "/")
	b.write(t, "L20-79")
	b.await(t, "#needs", "None of them matches")
	assert.Equal(t, "11", b.count(t, ".cell:not(.faded)"))
	b.press(t, "Enter")
	b.await(t, "#node", "^l20-79\n.*has no fault")
	s.Fleet.Break("l20-79", "NvidiaXID48Error")
	s.pass(30 * time.Second)
	b.await(t, "#plans", "l20-79")
	assert.Equal(t, "1", b.count(t, `.cell.Working[href="#l20-79"]`))
	assert.Empty(t, b.complaints)
}

func BenchmarkALookAtALargeFleet(b *testing.B) {
	handler := largeFleet(b).server.Config.Handler
	for b.Loop() {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequestWithContext(b.Context(), http.MethodGet, "http://localhost/data/fleet", nil))
		require.Equal(b, http.StatusOK, answer.Code)
		b.ReportMetric(float64(answer.Body.Len())/1000, "kB/update")
	}
}
