// Package doctor examines an installation, and changes nothing.
package doctor

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/shared/api"
	"github.com/nodemend/nodemend/shared/core/policy"
	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/shared/provider"
	"github.com/nodemend/nodemend/shared/redis/redisconn"
	"github.com/nodemend/nodemend/shared/text"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	OK Verdict = "ok"
	// Skipped is a check that couldn't be made from here.
	Skipped Verdict = "skipped"
	Warning Verdict = "warning"
	Failed  Verdict = "failed"
)

// Finding is one result. All but OK have a remedy.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy,omitempty"`
}

// Patient is what is examined.
type Patient struct {
	Cluster   *kube.Client
	Providers provider.Set
	// Redis is nil if no URL was given.
	Redis *redisconn.Conn
}

const (
	maxMessage = 600
	// named is how many nodes or rights a finding names.
	named = 5
)

const ours = "app.kubernetes.io/name=nodemend"

type exam struct {
	Patient
	check    string
	findings []Finding

	nodes    []corev1.Node
	policies []*policy.Policy
	records  []api.RepairPlan
	// managed holds the nodes of each policy.
	managed map[*policy.Policy][]*corev1.Node
	// deployed is nodemend's own Deployments, in any namespace.
	deployed []object
}

// Examine runs every check. Without a cluster that has the CRDs, it stops at that.
func Examine(ctx context.Context, patient Patient) []Finding {
	e := &exam{Patient: patient, check: "cluster"}
	if err := e.load(ctx); err != nil {
		e.note(Failed, "mend that and run this again; no other check can be made before", "%v", err)
		return e.findings
	}
	e.ok("%s answers, and has %s", e.Cluster.Host(), text.Count(len(e.nodes), "node"))
	for _, c := range []struct {
		name string
		run  func(context.Context)
	}{
		{"CRDs", e.crds}, {"healer", e.healer}, {"RBAC", e.rights}, {"Knative", e.knative}, {"Redis", e.redis}, {"cloud", e.cloud},
		{"coverage", e.coverage}, {"settings", e.settings}, {"repairs", e.repairs}, {"templates", e.templates}, {"budgets", e.budgets},
		{"detector", e.detector}, {"agents", e.agents}, {"rivals", e.rivals},
	} {
		e.check = c.name
		c.run(ctx)
	}
	return e.findings
}

func (e *exam) load(ctx context.Context) (err error) {
	if err := e.Cluster.Check(ctx); err != nil {
		return err
	}
	if e.nodes, err = e.Cluster.Nodes(ctx, ""); err != nil {
		return err
	}
	if e.records, err = e.Cluster.Plans(ctx); err != nil {
		return err
	}
	raw, err := e.Cluster.Policies(ctx)
	e.policies, e.managed = policy.CompileAll(raw), map[*policy.Policy][]*corev1.Node{}
	for i := range e.nodes {
		if owner := policy.OwnerOf(e.policies, &e.nodes[i]).Policy; owner != nil {
			e.managed[owner] = append(e.managed[owner], &e.nodes[i])
		}
	}
	return err
}

func (e *exam) note(verdict Verdict, remedy, format string, args ...any) {
	e.findings = append(e.findings, Finding{e.check, verdict, text.Clean(fmt.Sprintf(format, args...), maxMessage), remedy})
}

// ok is noted only if the check has found nothing else.
func (e *exam) ok(format string, args ...any) {
	if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == e.check }) {
		e.note(OK, "", format, args...)
	}
}

// unreadable keeps "could not tell" from passing for "nothing wrong".
func (e *exam) unreadable(what string, err error) {
	e.note(Skipped, "run this as a cluster administrator", "cannot read %s: %v", what, err)
}

// waitingFor names the nodes whose record gives one of these reasons, with the first's message.
func (e *exam) waitingFor(reasons ...api.Reason) (nodes []string, message string) {
	for _, record := range slices.Backward(e.records) {
		if slices.Contains(reasons, record.Status.Reason) {
			nodes, message = slices.Insert(nodes, 0, record.Name), record.Status.Message
		}
	}
	return nodes, message
}

// object is what the checks read of Deployments, DaemonSets and Knative's kinds.
type object struct {
	Metadata struct {
		Name, Namespace string
		Labels          map[string]string
	}
	Spec struct {
		Template struct {
			Spec struct{ Containers []corev1.Container }
		}
	}
	Status struct {
		URL                                string
		Address                            struct{ URL string }
		AvailableReplicas, NumberAvailable int
		Conditions                         []struct{ Type, Status, Reason, Message string }
	}
}

func (o object) String() string { return o.Metadata.Namespace + "/" + o.Metadata.Name }

func (e *exam) list(ctx context.Context, path, selector string) ([]object, error) {
	return list[object](ctx, e.Cluster, path, selector)
}

func list[T any](ctx context.Context, cluster *kube.Client, path, selector string) ([]T, error) {
	var all []T
	for next := ""; ; {
		var page struct {
			Metadata struct{ Continue string }
			Items    []T
		}
		paged := url.Values{"limit": {"200"}, "continue": {next}, "labelSelector": {selector}}
		if err := cluster.Read(ctx, path, paged, &page); err != nil {
			return nil, err
		}
		if all, next = append(all, page.Items...), page.Metadata.Continue; next == "" {
			return all, nil
		}
	}
}
