package policyfile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/text/userfile"
)

const head = "apiVersion: nodemend.io/v1\nkind: RepairPolicy\nmetadata: {name: p}\n"

func check(source string) ([]Verdict, error) {
	documents, err := userfile.Parse("p.yaml", []byte(source))
	if err != nil {
		return nil, err
	}
	return Check(documents)
}

func TestAMistakeIsPlacedAndExplained(t *testing.T) {
	const spec = head + "spec:\n  mode: Enforce\n  rules:\n  - faults: [gpu]\n"
	for source, want := range map[string]string{
		spec + "  maxParalel: 2":                       `p.yaml:8: spec.maxParalel: unknown field; did you mean "maxParallel"?`,
		spec + "    onTimeout: Hold":                   "p.yaml:8: spec.rules[0].onTimeout: unknown here; it belongs under spec.rules[].drain",
		spec + "    drain: {onTimeout: hold}":          `p.yaml:8: spec.rules[0].drain.onTimeout: "hold" is not allowed; did you mean "Hold"?`,
		spec + "    drain: {timeout: 300}":             "p.yaml:8: spec.rules[0].drain.timeout: must be a duration with its unit, such as 300s",
		spec + "    for: 1w":                           "p.yaml:8: spec.rules[0].for: must be a duration such as 90s, 1h30m or 7d",
		spec + "  fuse: 0.2":                           "p.yaml:8: spec.fuse: must be a whole number, or a percentage such as 20%",
		spec + "  nodeSelector: {matchLabels: {a: 1}}": "p.yaml:8: spec.nodeSelector.matchLabels.a: must be text, but is a number; put it in quotes",
		spec + "    drain:\n      approval:":           "p.yaml:9: spec.rules[0].drain.approval: is empty; write true or false",
		spec + "  nodeSelector: {matchExpressions: [{key: a, operator: in, values: [b]}]}": "p.yaml:8: spec.nodeSelector: each operator must be In, NotIn, Exists or DoesNotExist",
		head + "spec: {rules: [{faults: [gpu]}]}":                                          "p.yaml:4: spec: needs the field mode: Enforce or Observe",
		strings.Replace(spec, "mode", "mdoe", 1):                                           `p.yaml:5: spec.mdoe: unknown field; did you mean "mode"?`,
		strings.Replace(spec, "Policy", "Polcy", 1):                                        `p.yaml:2: kind: "RepairPolcy" is not allowed; did you mean "RepairPolicy"?`,
	} {
		verdicts, err := check(source)
		require.NoError(t, err)
		assert.EqualError(t, verdicts[0].Problems, want)
		assert.Nil(t, verdicts[0].Policy)
	}
}

func TestPoliciesAreFoundAmongOtherObjects(t *testing.T) {
	const other = "apiVersion: v1\nkind: Namespace\nmetadata: {name: n}\n"
	const one = "{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: p, uid: x, creationTimestamp: null}, spec: {mode: Observe, rules: [{faults: [gpu]}]}, status: {nodes: 3}}"
	verdicts, err := check(other + "---\n" + one + "\n---\nkind: List\nitems: [" + one + "]")
	require.NoError(t, err)
	require.Len(t, verdicts, 2)
	assert.Equal(t, []string{"gpu"}, verdicts[0].Policy.Spec.Rules[0].Faults)
	assert.Empty(t, verdicts[0].Warnings)
	assert.Contains(t, verdicts[1].Warnings[0], "has the same name")

	_, err = check(other)
	assert.EqualError(t, err, "p.yaml: holds no RepairPolicy of nodemend.io/v1")
}

func TestAFieldThatWouldBeDroppedIsWarnedOf(t *testing.T) {
	verdicts, err := check(head + "spec: {mode: Observe, nodeSelector: {matchLabels: {team: }}, rules: [{faults: [gpu], drain: }]}")
	require.NoError(t, err)
	assert.Contains(t, verdicts[0].Warnings[0], "spec.nodeSelector.matchLabels.team is empty and will be dropped, so the policy may select more")
	assert.Equal(t, "spec.rules[0].drain is empty and will be dropped, so its default applies", verdicts[0].Warnings[1])
}

func TestTheExamplesAreValid(t *testing.T) {
	paths, err := filepath.Glob("../../config/policies/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		documents, err := userfile.Read(path, nil)
		require.NoError(t, err)
		verdicts, err := Check(documents)
		require.NoError(t, err)
		for _, verdict := range verdicts {
			assert.Empty(t, verdict.Problems)
			assert.Empty(t, verdict.Warnings, path)
		}
	}
}
