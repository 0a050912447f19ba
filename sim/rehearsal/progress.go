package rehearsal

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

const barWidth = 25

// Bar draws the progress of some runs as one line of a terminal.
type Bar struct {
	Out  io.Writer
	Runs int

	mutex       sync.Mutex
	done, shown int
}

// Step is a Contender's Progress.
func (b *Bar) Step() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.done++; b.done/b.Runs > b.shown {
		b.shown = b.done / b.Runs
		fmt.Fprintf(b.Out, "\r[%-*s] %3d%%", barWidth, strings.Repeat("#", b.shown*barWidth/100), b.shown)
	}
}

// Clear leaves the line empty.
func (b *Bar) Clear() { fmt.Fprintf(b.Out, "\r%*s\r", barWidth+len("[] 100%"), "") }
