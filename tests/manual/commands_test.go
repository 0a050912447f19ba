package manual

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/sim/machines"
	"github.com/nodemend/nodemend/tests/rig"
)

// trial is how far a command line is taken.
type trial string

const (
	// succeeds must end with exit code 0.
	succeeds trial = "run"
	// answers may also be refused, as a request that doesn't fit the node's state is.
	answers trial = "run, and may be refused"
	// serves is stopped once it listens.
	serves trial = "started and stopped"
	// parses is only put to the command tree, with --help.
	parses trial = "parsed"
)

func trialOf(c command) trial {
	verb := c.words[0]
	switch {
	case verb == "run":
		return serves
	case slices.Contains([]string{"lab", "serve", "watch", "ui", "demo"}, verb):
		return parses // They need a control plane, a broker or a browser of their own, and have their own tests.
	case verb == "rehearse" && slices.Contains(c.words, "month"):
		return parses // monthCostsWhatTheDocsSay runs it.
	case verb == "rehearse" && slices.Contains(c.words, "--trace"):
		return parses // The trace is the reader's own, and sim/rehearsal plays each form.
	case c.inline && (len(c.words) == 1 || slices.Equal(c.words, []string{"import", "ack"})):
		return parses // A sentence names the command.
	case slices.Contains([]string{"approve", "cancel", "dismiss", "fence", "hold", "release", "repair", "resume", "retry", "uninstall"}, verb):
		return answers
	}
	return succeeds
}

// refusal matches the answers of a command that was understood, and doesn't fit the cluster's state.
var refusal = regexp.MustCompile(`: refused: |does not wait for approval|\[y/N\] Nothing was changed|has nodes cordoned|no policy has an open`)

var loopback = regexp.MustCompile(`(http://)?127\.0\.0\.1:\d+`)

func (d desk) everyCommandWorks(t *testing.T, healer *rig.Process) {
	robot := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"errcode":0}`) }))
	defer robot.Close()
	for _, node := range d.Pool(t, 4, machines.Spec{Pool: "gpu", GPUs: 8, Labels: map[string]string{"pool": "a100"}}) {
		d.Fleet.Break(node, "NvidiaXID119Error")
	}
	d.Policy(t, "gpu", "mode: Enforce, fuse: 100%, rules: [{faults: [gpu], cordon: {approval: true}}]")
	d.AwaitReason(t, "gpu-1", api.ApprovalRequired)
	d.write(t, "policy.yaml", readFile(t, "config/policies/recommended.yaml"))
	d.write(t, "policy.json", readFile(t, "cli/ackimport/testdata/api.json"))
	d.write(t, "pool.json", readFile(t, "cli/ackimport/testdata/pool.json"))
	d.write(t, "alerts.yaml", "receivers: [{name: robot, kind: dingtalk, url: "+robot.URL+"}]")
	fill := strings.NewReplacer(
		"$TOKEN", rig.Token, "$SERVICE_TOKEN", rig.Token, "$ROBOT_URL", robot.URL, "--notify-config\x00FILE", "--notify-config\x00alerts.yaml",
		"FILE", "policy.yaml", "POLICY", "policy.yaml", "SCENARIO", "rack-outage", "NODE", "gpu-1", "knative-control-plane", "gpu-1", "NAME", "plan",
	)
	commands := commandsOf(t, "nodemend")
	last := func(c command) int { return strings.Count(c.words[0], "uninstall") }
	slices.SortStableFunc(commands, func(a, b command) int { return last(a) - last(b) })

	tried, counts := map[string]bool{}, map[trial]int{}
	for _, c := range commands {
		line := loopback.ReplaceAllStringFunc(fill.Replace(strings.Join(c.words, "\x00")), func(address string) string {
			if strings.HasPrefix(address, "http") {
				return robot.URL
			}
			return "127.0.0.1:0"
		})
		how := trialOf(c)
		if tried[line+string(how)] {
			continue
		}
		if last(c) > 0 && !healer.Ended() {
			require.Zero(t, healer.Interrupt(t))
		}
		tried[line+string(how)] = true
		counts[how]++
		t.Logf("%s (%s)", c, how)
		d.try(t, c, how, strings.Split(line, "\x00"))
	}
	t.Log(counts)
}

func (d desk) try(t *testing.T, c command, how trial, args []string) {
	if how == parses {
		args = append(args, "--help")
	}
	cmd := d.Command(t, args...)
	cmd.Dir, cmd.Stdin = d.dir, strings.NewReader(readFile(t, "cli/ackimport/testdata/terraform.json"))
	if how == serves {
		assert.Zero(t, rig.Serve(t, cmd).Interrupt(t), c.String())
		return
	}
	raw, _ := cmd.CombinedOutput()
	output, code := string(raw), cmd.ProcessState.ExitCode()
	if how == answers && code == 1 {
		t.Logf("  refused: %.300s", output)
		assert.Regexp(t, refusal, output, c.String())
		return
	}
	assert.Zero(t, code, "%s\n%s", c, output)
	if how == parses && strings.Contains(output, "Available Commands:") && len(c.words) > 1 && c.words[0] == "lab" {
		// Help for a misspelt subcommand is that of its parent.
		assert.True(t, strings.HasPrefix(c.words[1], "-"), "%s: no such subcommand", c)
	}
}
