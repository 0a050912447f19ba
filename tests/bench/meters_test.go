package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/tests/rig"
)

// requests counts what the API server has served of the kinds that nodemend uses, Events, evictions, taints and the Lease aside.
type requests struct{ reads, writes int }

var served = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:nodes|pods|repairplans|repairpolicies)".*subresource="(?:|status)",verb="(\w+)".*\} (\S+)$`)

func (f *fleet) requests(t *testing.T) (count requests) {
	metrics, err := f.core.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(t.Context())
	require.NoError(t, err)
	for _, match := range served.FindAllStringSubmatch(string(metrics), -1) {
		switch n := int(number(t, match[2])); match[1] {
		case "GET", "LIST":
			count.reads += n
		case "WATCH":
		default:
			count.writes += n
		}
	}
	require.NotZero(t, count.writes, "the metric has changed its form")
	f.mu.Lock()
	defer f.mu.Unlock()
	count.writes -= f.taintWrites
	return count
}

func number(t *testing.T, text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	require.NoError(t, err)
	return n
}

func proc(t *testing.T, p *rig.Process, file string) string {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.ID(), file))
	require.NoError(t, err, "the benchmark needs Linux")
	return string(content)
}

// cpu is the time that the processes have used, which Linux counts in hundredths of a second.
func cpu(t *testing.T, processes []*rig.Process) (used time.Duration) {
	for _, p := range processes {
		fields := strings.Fields(proc(t, p, "stat"))
		used += time.Duration(number(t, fields[13])+number(t, fields[14])) * 10 * time.Millisecond
	}
	return used
}

// peakMiB is the most memory that the largest of the processes has had resident.
func peakMiB(t *testing.T, processes []*rig.Process) (most float64) {
	for _, p := range processes {
		most = max(most, number(t, regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(proc(t, p, "status"))[1])/1024)
	}
	return most
}

// awaitRest waits until the processes have worked off their backlog.
func awaitRest(t *testing.T, processes []*rig.Process) {
	for last, deadline := -time.Hour, time.Now().Add(patience); ; time.Sleep(3 * time.Second) {
		now := cpu(t, processes)
		if now-last < 150*time.Millisecond {
			return
		}
		require.True(t, time.Now().Before(deadline), "nodemend never comes to rest")
		last = now
	}
}

func percentile(samples []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1].Round(100 * time.Microsecond)
}
