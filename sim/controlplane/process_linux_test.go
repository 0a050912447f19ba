package controlplane

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func spawnIdle(dir string) (*process, error) {
	return spawn("sleep", []string{"120"}, filepath.Join(dir, "log"))
}

// running is false for a zombie, which an orphan stays where init reaps none.
func running(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestChildHasItsOwnGroupAndDiesWithItsParent(t *testing.T) {
	const dirEnv = "CONTROLPLANE_TEST_PARENT_DIR"
	if dir := os.Getenv(dirEnv); dir != "" {
		child, err := spawnIdle(dir)
		require.NoError(t, err)
		fmt.Println(child.cmd.Process.Pid)
		<-child.exited
		return
	}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), dirEnv+"="+t.TempDir())
	out, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var pid int
	_, err = fmt.Fscan(out, &pid)
	require.NoError(t, err)

	group, err := syscall.Getpgid(pid)
	require.NoError(t, err)
	assert.Equal(t, pid, group)
	require.True(t, running(pid))

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	assert.Eventually(t, func() bool { return !running(pid) }, 30*time.Second, 10*time.Millisecond)
}

func TestChildOutlivesTheThreadOfItsCaller(t *testing.T) {
	var child *process
	var err error
	thread := make(chan int)
	var onDyingThread func()
	onDyingThread = func() {
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
		if syscall.Gettid() == os.Getpid() {
			// Except the main thread: hold it and take another.
			go onDyingThread()
			<-t.Context().Done()
			runtime.UnlockOSThread()
			return
		}
		child, err = spawnIdle(t.TempDir())
		thread <- syscall.Gettid()
	}
	go onDyingThread()
	task := fmt.Sprintf("/proc/self/task/%d", <-thread)
	require.NoError(t, err)
	t.Cleanup(child.kill)
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoDirExists(c, task) }, 30*time.Second, 10*time.Millisecond)

	// Had the thread's end sent SIGKILL, that would be the cause of death.
	require.NoError(t, child.cmd.Process.Signal(syscall.SIGTERM))
	<-child.exited
	assert.Equal(t, "signal: terminated", child.cmd.ProcessState.String())
}

func TestCancelledStartKillsTheChild(t *testing.T) {
	child, err := spawnIdle(t.TempDir())
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = child.await(ctx, func(context.Context) error { cancel(); return io.EOF })
	assert.ErrorIs(t, err, context.Canceled)
	assert.False(t, running(child.cmd.Process.Pid))
}
