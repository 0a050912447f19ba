package page_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (b *browser) byKeyboard(t *testing.T, s *scene) {
	b.open(t, s.server.URL)
	b.await(t, "#needs", "h100-4")
	for presses := 0; b.focused(t) != "#h100-4"; presses++ {
		require.Less(t, presses, 12, "Tab doesn't reach the card")
		b.press(t, "Tab")
	}
	b.press(t, "Enter")
	b.await(t, "#node", "Timeline")

	controls, err := strconv.Atoi(b.count(t, "#node :is(a, button)"))
	require.NoError(t, err)
	for _, key := range []string{"Shift+Tab", "Tab"} {
		visited := map[string]bool{}
		for range controls + 1 {
			b.press(t, key)
			require.Equal(t, "1", b.count(t, "#node :focus"), "%s has left the panel", key)
			visited[b.focused(t)] = true
		}
		assert.Len(t, visited, controls)
	}

	b.focus(t, "#node .more")
	b.press(t, "Enter")
	assert.Equal(t, "Show fewer", b.focused(t))
	b.press(t, "Escape")
	assert.Equal(t, "1", b.count(t, `#needs [href="#h100-4"]:focus`), "the focus returns to what opened the panel")

	b.press(t, "/")
	b.write(t, "a100-9")
	b.press(t, "Enter")
	b.await(t, "#node", "^a100-9.*Timeline")
	b.press(t, "Escape")
	assert.Equal(t, "a100-9", b.eval(t, "document.activeElement.value"))

	b.open(t, s.server.URL+"/#a100-3")
	b.await(t, "#node", "Timeline")
	b.await(t, "#needs", "a100-3")
	b.press(t, "Escape")
	assert.Equal(t, "#a100-3", b.focused(t), "nothing opened it")
	assert.Empty(t, b.complaints)
}

// overhanging lists what sticks out of the screen's side.
const overhanging = `[...document.body.querySelectorAll('*')].filter(e => e.getBoundingClientRect().right > innerWidth + 0.5 && !e.closest('.row > span')).map(e => e.outerHTML.slice(0, 80))`

func (b *browser) onAPhone(t *testing.T, s *scene) {
	for _, width := range []int{320, 390} {
		b.open(t, s.server.URL)
		b.await(t, "#cost", "Repeat offenders")
		b.await(t, "#waits", "h100-2")
		b.resize(t, width, 3800)
		b.photograph(t, fmt.Sprint("phone-", width))
		assert.Empty(t, b.eval(t, overhanging))
		assert.Greater(t, b.measure(t, "#search", "width"), 280.0)
		assert.Greater(t, b.measure(t, "#cluster", "width"), 160.0)
		assert.GreaterOrEqual(t, b.measure(t, "[data-copy], .more, .cell", "height"), 44.0)
		assert.Equal(t, "Fault\tPlans\tGPU-hours", strings.TrimSpace(b.text(t, "#cost thead")))

		b.resize(t, width, 700)
		b.click(t, `#waits [href="#h100-2"]`)
		b.await(t, "#node", "GPUs and links")
		b.resize(t, width, 1500)
		b.photograph(t, fmt.Sprint("phone-node-", width))
		assert.Empty(t, b.eval(t, overhanging))
		assert.GreaterOrEqual(t, b.measure(t, ".close", "width"), 44.0)
		b.click(t, ".close")
		assert.Equal(t, "1", b.count(t, `#node[hidden]`))
		assert.Equal(t, "1", b.count(t, `#waits :focus`))
	}
	assert.Empty(t, b.complaints)
}
