package simulation

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	seeds     = flag.Uint64("seeds", 100, "how many seeds to play")
	firstSeed = flag.Uint64("first-seed", 1, "the first of them")
	promise   = flag.String("promise", "", "let only this promise fail a seed")
	keepGoing = flag.Bool("keep-going", false, "list every seed that fails, without its trace")
)

// play runs the seeds on all cores. Unless keepGoing, none is begun after a failure.
func play(first, count uint64, each func(Result)) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // The heap is small, and all of it is garbage soon.
	var next atomic.Uint64
	var failed atomic.Bool
	var lock sync.Mutex
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for *keepGoing || !failed.Load() {
				i := next.Add(1) - 1
				if i >= count {
					return
				}
				result := Run(first + i)
				if v := result.Violation; v != nil && *promise != "" && string(v.Promise) != *promise {
					continue
				}
				failed.CompareAndSwap(false, result.Violation != nil)
				lock.Lock()
				each(result)
				lock.Unlock()
			}
		})
	}
	workers.Wait()
}

func TestSeeds(t *testing.T) {
	seen, calls := map[string]int{}, map[CloudCall]bool{}
	var played int
	var virtual time.Duration
	var failure *Result
	play(*firstSeed, *seeds, func(result Result) {
		played, virtual = played+1, virtual+result.Virtual
		maps.Copy(calls, result.Calls)
		for kind, count := range result.Seen {
			seen[kind] += count
		}
		switch {
		case result.Violation == nil && *seeds == 1:
			t.Log("\n" + strings.Join(result.Trace, "\n"))
		case result.Violation == nil:
		case *keepGoing:
			t.Errorf("seed %d: %v", result.Seed, result.Violation)
		case failure == nil || result.Seed < failure.Seed:
			failure = &result
		}
	})
	if failure != nil {
		t.Fatal("\n" + failure.Story())
	}
	for call := range calls {
		assert.Contains(t, ramActions(t, call.Function), call.Action, "deploy/ram doesn't allow this call to %s", call.Function)
	}
	var tally []string
	for _, kind := range slices.Sorted(maps.Keys(seen)) {
		tally = append(tally, fmt.Sprintf("%9d %s", seen[kind], kind))
	}
	t.Logf("%d seeds, %.0f hours of virtual time:\n%s", played, virtual.Hours(), strings.Join(tally, "\n"))
}

// ramActions lists what the shipped RAM policies allow a function, without the products' prefixes.
func ramActions(t *testing.T, function string) (allowed []string) {
	paths, err := filepath.Glob(filepath.Join("..", "..", "deploy", "ram", function+"*.json"))
	require.NoError(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		var policy struct{ Statement []struct{ Action []string } }
		require.NoError(t, json.Unmarshal(content, &policy))
		for _, statement := range policy.Statement {
			for _, action := range statement.Action {
				allowed = append(allowed, action[strings.Index(action, ":")+1:])
			}
		}
	}
	return allowed
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(6) {
		first, second := Run(seed), Run(seed)
		require.Equal(t, first.Trace, second.Trace, "seed %d", seed)
		require.Equal(t, first.Seen, second.Seen, "seed %d", seed)
	}
}
