package testbed

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

// recorder notes how a helper ended the test, in place of ending it.
type recorder struct {
	testing.TB
	skipped, failed string
}

func (r *recorder) Skipf(format string, args ...any) {
	r.skipped = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failed = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMissingServers(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("NODEMEND_CACHE", t.TempDir())
	t.Setenv("NODEMEND_OFFLINE", "1")
	record := func(ci string, helper func(testing.TB)) *recorder {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		var wg sync.WaitGroup
		wg.Go(func() { helper(r) })
		wg.Wait()
		return r
	}

	for missing, helper := range map[string]func(testing.TB){
		"kube-apiserver": func(t testing.TB) { Plane(t) },
		"redis-server":   func(t testing.TB) { Redis(t) },
	} {
		if testing.Short() {
			assert.Contains(t, record("true", helper).skipped, "-short")
			continue
		}
		assert.Regexp(t, "NOT TESTED.*"+missing, record("", helper).skipped)
		assert.Contains(t, record("true", helper).failed, missing)
	}
}
