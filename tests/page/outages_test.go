package page_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodemend/nodemend/shared/api"
)

func (b *browser) outages(t *testing.T) {
	s := newScene(t, "1", "5")
	s.Fleet.Add(pool("a", 3)...)
	s.pass(time.Minute)
	s.Stop()
	s.Options.Heartbeat = api.HeartbeatInterval
	s.pass(0)
	b.open(t, s.server.URL)
	b.await(t, "#trouble", "^Can't tell whether a healer is running")
	assert.Equal(t, "Healer unknown", b.text(t, "#pulse"))
	assert.Equal(t, "unsure", b.eval(t, "document.body.className"))

	s.Restart()
	s.Fleet.Break("a-1", "NvidiaXID48Error")
	s.pass(time.Minute)
	b.await(t, "#plans", "a-1")
	b.await(t, "#pulse", "^Live")

	s.Stop()
	s.pass(50 * time.Second)
	b.await(t, "#trouble", "^No healer is running: the last heartbeat was")
	b.photograph(t, "no-healer")
	assert.Equal(t, "(No healer) nodemend: simulated cluster", b.eval(t, "document.title"))
	assert.NotContains(t, b.text(t, "body"), "Live")
	assert.NotContains(t, b.text(t, "body"), "No node needs a person")
	assert.Equal(t, "1", b.count(t, `#notes [data-copy="nodemend doctor"]`))
	s.Restart()
	s.pass(time.Second)
	b.await(t, "#pulse", "^Live")

	s.setTrouble(errors.New("the API server is away"))
	b.await(t, "#trouble", "^This picture is 1h old. the API server is away")
	s.setTrouble(nil)
	b.await(t, "#pulse", "^Live")
	assert.Empty(t, b.complaints)

	s.server.Close()
	b.await(t, "#trouble", `^This picture is \d+s old. nodemend doesn't answer`)
	for _, width := range []int{1360, 320} {
		b.resize(t, width, 600)
		b.click(t, `#plans [href="#a-1"]`)
		b.await(t, "#node", "NvidiaXID48Error.*all that the page knows.*nodemend why a-1")
		b.photograph(t, fmt.Sprint("stale-", width))
		b.click(t, ".close")
		assert.Equal(t, "1", b.count(t, "#node[hidden]"), "the banner covers the button")
	}
}
