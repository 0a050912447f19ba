package terminal_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/terminal"
	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/advice"
	"github.com/nodemend/nodemend/shared/core/faults"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if the change is meant: go test ./cli/terminal -update")
}

func reach(t *testing.T, reason api.Reason) *scene {
	t.Helper()
	require.Contains(t, reaching, reason, "add a scene for this reason")
	s := newScene()
	reaching[reason](s)
	require.Equal(t, reason, s.status().Reason, s.status().Message)
	return s.later(20 * time.Second)
}

func TestWhyForEveryReason(t *testing.T) {
	for _, reason := range api.StatusReasons() {
		t.Run(string(reason), func(t *testing.T) { golden(t, "why/"+string(reason), reach(t, reason).why()) })
	}
}

func TestWhyNothingHappens(t *testing.T) {
	for name, arrange := range map[string]func(*scene){
		"sound":             func(*scene) {},
		"no-policy":         func(s *scene) { s.Policies = nil; s.condition(xid48, corev1.ConditionTrue, "") },
		"no-healer":         func(s *scene) { s.condition(xid48, corev1.ConditionTrue, "GPU 3").later(5 * time.Minute) },
		"unknown-condition": func(s *scene) { s.condition("InfiniBandDown", corev1.ConditionTrue, "") },
		"their-cordon":      func(s *scene) { s.node().Spec.Unschedulable = true; s.healed() },
		"canceled":          func(s *scene) { s.broken(xid48).upTo(api.StepDrain).ask(api.Request{Verb: api.VerbCancel}); s.upTo("") },
	} {
		s := newScene()
		arrange(s)
		golden(t, "nothing/"+name, s.why())
	}
}

var verbs = map[advice.Move]api.Verb{
	advice.Retry: api.VerbRetry, advice.Cancel: api.VerbCancel, advice.Hold: api.VerbHold,
	advice.Release: api.VerbRelease, advice.Dismiss: api.VerbDismiss,
}

func TestEveryRequestThatWhySuggestsIsAccepted(t *testing.T) {
	scenes := map[string]func() *scene{
		"a node that stays NotReady": func() *scene {
			s := newScene().do(nil).condition(faults.Ready, corev1.ConditionUnknown, "").later(4 * time.Minute).do(nil)
			return s.upTo(api.StepVerify).later(3 * time.Minute).do(verify).later(2 * time.Hour).do(verify)
		},
		"a node held after its repair failed": func() *scene {
			s := reach(t, api.RepairPlanFailed)
			s.ask(api.Request{Verb: api.VerbHold, Reason: "ticket 4711"})
			return s
		},
		"a cloud event that was canceled by a person": func() *scene {
			s := reach(t, api.ApprovalRequired)
			s.ask(api.Request{Verb: api.VerbCancel})
			return s.upTo("")
		},
		"a node that came back without its GPUs": func() *scene {
			s := newScene().broken(xid48).upTo(api.StepVerify)
			s.node().Status.Allocatable = nil
			return s.rebooted().later(2 * time.Hour).do(verify)
		},
	}
	for _, reason := range api.StatusReasons() {
		scenes[string(reason)] = func() *scene { return reach(t, reason) }
	}
	for name, arrange := range scenes {
		e := explain.Why(arrange().Facts, "gpu-1")
		assert.False(t, e.Attention == explain.NeedsPerson && len(e.Next) == 0 && e.Remedy == "", "%s needs a person, and doesn't say for what", name)
		for _, command := range e.Next {
			if verb, isRequest := verbs[command.Move]; isRequest {
				answer := arrange().ask(api.Request{Verb: verb, Fault: e.Fault})
				assert.True(t, answer.Accepted, "%s: %s: %s", name, command.Line, answer.Message)
			}
		}
	}
}

func storm() *scene {
	s := newScene()
	s.on("gpu-held").broken(xid48).ask(api.Request{Verb: api.VerbHold, Reason: "ticket 4711"})
	s.upTo(api.StepHold).on("gpu-well").healed().on("gpu-noted").broken("NvidiaXID145Error")
	s.on("gpu-working").broken(xid48).upTo(api.StepVerify).later(time.Minute)
	s.on("gpu-stuck").blockedFor(6 * time.Minute)
	s.pool.Fuse, s.pool.Faulty, s.pool.Slots, s.pool.SlotsInUse, s.pool.Waiting = api.FuseTripped, 16, 2, 2, 14
	s.pool.FuseOpenedAt, s.pool.CommonFault = new(metav1.NewMicroTime(s.Now)), "NvidiaXID119Error"
	for i := range 14 {
		s.on(fmt.Sprintf("gpu-%02d", 14-i)).broken("NvidiaXID119Error").upTo("")
	}
	s.on("gpu-ignored").node().Labels[api.IgnoreLabel] = "true"
	return s
}

func TestStatus(t *testing.T) {
	status := func(s *scene, whole bool) string {
		return draw(func(screen terminal.Screen) { screen.Status(explain.Status(s.Facts, everyNode), whole) })
	}
	golden(t, "status/storm", status(storm(), false))
	assert.Equal(t, 1+14, strings.Count(status(storm(), true), "FuseOpen"), "the pool, and each node")
	golden(t, "status/paused", status(reach(t, api.Paused), false))
	golden(t, "status/no-healer", status(newScene().condition(xid48, corev1.ConditionTrue, "").later(time.Hour), false))
	golden(t, "status/no-policy", status(&scene{}, false))
}

func pod(name, kind, owner string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name}}
	if kind != "" {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner, Controller: new(true)}}
	}
	return pod
}

func TestImpact(t *testing.T) {
	running := []corev1.Pod{pod("train-0", "Job", "train"), pod("train-1", "Job", "train"), pod("notebook", "", ""), pod("dcgm-x", "DaemonSet", "dcgm")}
	impact := func(s *scene) string {
		require.Equal(t, api.ApprovalRequired, s.status().Reason)
		return draw(func(screen terminal.Screen) { screen.Impact(explain.Preview(s.Facts, s.name, running), s.Now) })
	}
	golden(t, "impact/redeploy", impact(reach(t, api.ApprovalRequired)))

	s := newScene()
	s.rule.Cordon.Approval, s.rule.Drain.Approval = true, true
	golden(t, "impact/cordon", impact(s.broken(xid48).upTo("")))

	s = newScene()
	s.rule.Drain.Approval = true
	hyperNode(s, 2)
	golden(t, "impact/hypernode", impact(s.upTo(api.StepQueue).on("gpu-2").upTo("").on("gpu-1").upTo("")))

	s = newScene()
	s.rule.Cordon.Approval, s.rule.Drain = true, api.DrainRule{StepRule: api.StepRule{Skip: true}}
	assert.NotContains(t, impact(s.broken(xid48).upTo("")), "evict 3 pods")
	s.rule.Drain.Skip = false
	assert.Contains(t, impact(s), "evict 3 pods", "an edit has put the drain back")
}

const hostile = "\x1b[2J\x1b]8;;http://evil\a\u009b31m\u202e\r\nFORGED\x00"

// poison appends hostile text to every string that can be reached from value.
func poison(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.CanSet() {
			value.SetString(value.String() + hostile)
		}
	case reflect.Pointer:
		poison(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			poison(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			// The reason and the step choose what is shown, so one round leaves them whole.
			if name := value.Type().Field(i).Name; value.Type() != reflect.TypeFor[api.RepairPlanStatus]() || name != "Reason" && name != "Step" {
				poison(value.Field(i))
			}
		}
	default:
	}
}

func TestHostileTextStaysText(t *testing.T) {
	unsafe := regexp.MustCompile(`[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]|(?m)^FORGED|\\u00[01]|\\[rn]|evil`)
	for _, reason := range api.StatusReasons() {
		s := reach(t, reason)
		pods := []corev1.Pod{pod("a", "Job", "b")}
		poison(reflect.ValueOf(pods))
		poison(reflect.ValueOf(&s.policy.Status))
		s.policy.Annotations = map[string]string{api.PausedAnnotation: hostile}
		for _, record := range s.Records {
			record.Spec.Requests = []api.Request{{ID: "x", Verb: api.VerbHold, By: hostile}}
			poison(reflect.ValueOf(&record.Status))
		}
		if s.node() != nil {
			s.condition(hostile, corev1.ConditionTrue, hostile)
		}
		for range 2 {
			why, overview := explain.Why(s.Facts, s.name), explain.Status(s.Facts, everyNode)
			encoded, err := json.Marshal([]any{why, overview})
			require.NoError(t, err)
			shown := string(encoded) + draw(func(screen terminal.Screen) {
				screen.Why(why, true)
				screen.Status(overview, true)
				if s.node() != nil && why.Plan != nil {
					screen.Impact(explain.Preview(s.Facts, s.name, pods), s.Now)
				}
			})
			assert.Contains(t, shown, "FORGED")
			assert.Empty(t, unsafe.FindAllString(shown, 3), reason)
			s.status().Reason += hostile
			s.status().Step += hostile
		}
	}
}

func TestColorAndTheNameOfTheProgram(t *testing.T) {
	var out strings.Builder
	e := explain.Why(reach(t, api.ParallelLimitReached).Facts, "gpu-1")
	terminal.Screen{Out: &out, Color: true, Zone: time.FixedZone("CST", 8*3600), Caller: terminal.Caller{Program: "kubectl nodemend", Verbs: commands}}.Why(e, false)
	assert.Contains(t, out.String(), "\x1b[33mwaiting\x1b[0m")
	assert.Contains(t, out.String(), "`kubectl nodemend why gpu-2`")
	assert.Contains(t, out.String(), "kubectl nodemend hold gpu-1")
	assert.Contains(t, out.String(), "  12:00:")
}

func TestChineseTextKeepsToItsColumn(t *testing.T) {
	s := newScene()
	reason := strings.Repeat("显卡掉线，等待厂商更换。", 7)
	s.broken(xid48).ask(api.Request{Verb: api.VerbHold, Reason: reason, Ticket: "工单-4711"})
	s.upTo(api.StepHold)
	status := draw(func(screen terminal.Screen) { screen.Status(explain.Status(s.Facts, everyNode), false) })
	for _, drawn := range []string{s.why(), status} {
		for line := range strings.Lines(drawn) {
			assert.LessOrEqual(t, ansi.StringWidth(line), 100, line)
			assert.NotRegexp(t, `^\p{Han}|^ *[，。]`, line)
		}
		assert.Contains(t, regexp.MustCompile(`\n +`).ReplaceAllString(drawn, ""), reason)
	}
}
