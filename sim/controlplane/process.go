package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	// Generous, because test packages start their planes side by side on small machines.
	startTimeout = 3 * time.Minute
	probeTimeout = 5 * time.Second
	probePeriod  = 50 * time.Millisecond
	quotedLines  = 20
)

// process is a child whose output goes to a file.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func spawn(path string, args []string, logPath string) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // the child has its own copy

	cmd := exec.Command(path, args...) //nolint:noctx // it outlives the call that starts it
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = childEnv()
	cmd.SysProcAttr = childAttributes()
	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends, not
		// the process. Holding the thread keeps the runtime from ending it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // await reports the exit status
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func childEnv() []string {
	// etcd takes settings from the environment, and exits if they clash with a flag.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ETCD_") })
	if runtime.GOARCH != "amd64" {
		env = append(env, "ETCD_UNSUPPORTED_ARCH="+runtime.GOARCH) // etcd 3.4 insists
	}
	return env
}

// await polls until the process is ready. If it never is, await kills it and
// quotes its log.
func (p *process) await(ctx context.Context, ready probe) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	name := filepath.Base(p.cmd.Path)
	for {
		probeCtx, cancelProbe := context.WithTimeout(ctx, probeTimeout)
		err := ready(probeCtx)
		cancelProbe()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			log := p.logTail()
			if mentionsTakenPort(log) {
				return fmt.Errorf("%s exited: %w; %s", name, errPortTaken, log)
			}
			return fmt.Errorf("%s exited (%s); %s", name, p.cmd.ProcessState, log)
		case <-ctx.Done():
			p.kill()
			return fmt.Errorf("%s is not ready (%w): %w; %s", name, err, ctx.Err(), p.logTail())
		case <-time.After(probePeriod):
		}
	}
}

// kill ends the process and waits for it. It skips the graceful shutdown, which
// can take the API server a minute, because no data here is kept.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // fails only if it has already exited
	<-p.exited
}

func (p *process) logTail() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return "its log cannot be read: " + err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return fmt.Sprintf("%s ends:\n\t%s", p.logPath, strings.Join(lines[max(0, len(lines)-quotedLines):], "\n\t"))
}

func mentionsTakenPort(log string) bool {
	log = strings.ToLower(log)
	return strings.Contains(log, "address already in use") ||
		strings.Contains(log, "address in use") || // musl
		strings.Contains(log, "only one usage of each socket address") // Windows
}
