package kube_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/shared/kube"
	"github.com/nodemend/nodemend/sim/testbed"
)

func TestOnARealCluster(t *testing.T) {
	plane := testbed.Plane(t)
	connect := func(edit func(*rest.Config)) *kube.Client {
		config := rest.CopyConfig(plane.Config)
		edit(config)
		client, err := kube.New(config)
		require.NoError(t, err)
		return client
	}
	admin := connect(func(*rest.Config) {})
	stranger := connect(func(c *rest.Config) { c.BearerToken = "wrong" })
	nobody := connect(func(c *rest.Config) { c.Impersonate.UserName = "nobody" })

	t.Run("Check names the remedy", func(t *testing.T) {
		requireOneLine(t, admin.Check(t.Context()), "lacks the CRD repairpolicies.nodemend.io", "run `nodemend install`")
		requireOneLine(t, stranger.Check(t.Context()), "refused the credentials", "log in again")
		requireOneLine(t, nobody.Check(t.Context()), "not allowed to list nodes", "ask an administrator")
		requireOneLine(t, nobody.InstallCRDs(t.Context()), "not allowed to install the CRD")
	})
	require.NoError(t, admin.InstallCRDs(t.Context()))
	require.NoError(t, admin.InstallCRDs(t.Context()), "installing again is no error")
	require.NoError(t, admin.Check(t.Context()))

	t.Run("WhoAmI", func(t *testing.T) {
		name, err := nobody.WhoAmI(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "nobody", name)
	})
	t.Run("the example policies are accepted", func(t *testing.T) { examplesAreAccepted(t, admin) })
	t.Run("a policy that can't work is refused", func(t *testing.T) { mistakesAreRefused(t, admin) })
	t.Run("a notebook keeps each text", func(t *testing.T) {
		book, err := admin.Notebook("default", "notes")
		require.NoError(t, err)
		texts, err := book.Read(t.Context())
		require.NoError(t, err)
		assert.Empty(t, texts)
		for _, text := range []string{"a=1", "b=2", "a=3"} {
			require.NoError(t, book.Write(t.Context(), text[:1], text[2:]))
		}
		texts, err = book.Read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"a": "3", "b": "2"}, texts)

		book, _ = nobody.Notebook("default", "notes")
		_, err = book.Read(t.Context())
		assert.True(t, apierrors.IsForbidden(err), err)
	})
	t.Run("one leads at a time", func(t *testing.T) { oneLeadsAtATime(t, admin) })
	t.Run("Lead refuses what no wait will mend", func(t *testing.T) {
		never := func(context.Context) error { return errors.New("it led") }
		requireOneLine(t, nobody.Lead(t.Context(), "default", "refused", "a", never), "not allowed to use the Lease default/refused")
		requireOneLine(t, admin.Lead(t.Context(), "absent", "refused", "a", never), `namespaces "absent" not found`)
		requireOneLine(t, admin.Lead(t.Context(), "default", "refused", "", never), "needs a namespace, a Lease name and an identity")
	})
}

func examplesAreAccepted(t *testing.T, client *kube.Client) {
	paths, err := filepath.Glob("../../config/policies/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.NoError(t, client.Apply(t.Context(), file), path)
	}
}

func mistakesAreRefused(t *testing.T, client *kube.Client) {
	const head = "{apiVersion: nodemend.io/v1, kind: RepairPolicy, metadata: {name: mistaken}, spec: {mode: Enforce, "
	for spec, want := range map[string]string{
		"rules: [{faults: [gpu], cordon: {skip: true}}]":                  "a drain needs a cordon",
		"rules: [{faults: [gpu], drain: {skip: true, approval: true}}]":   "a skipped step can't wait for approval",
		"rules: [{faults: [gpu], drain: {timeout: 5 minutes}}]":           "must be a duration such as",
		"rules: [{faults: [gpu], repair: {settle: 0s}}]":                  "settle must be longer than zero",
		"rules: [{faults: [gpu], repair: {settle: soon}}]":                "must be a duration such as",
		"rules: [{faults: [gpu], drian: {}}]":                             "drian",
		"rules: [{faults: [gpu]}], maxParallel: 0":                        "must be a count from 1",
		"rules: [{faults: [gpu]}], fuse: 120%":                            "a percentage from 1% to 100%",
		"rules: [{faults: [gpu]}], faults: [{name: A, action: command}]":  "set command when action is command",
		"rules: [{faults: [gpu]}], faults: [{name: A, action: redeploy}]": "a rule can choose another",
	} {
		requireOneLine(t, client.Apply(t.Context(), []byte(head+spec+"}}")), want)
	}
}

func oneLeadsAtATime(t *testing.T, client *kube.Client) {
	story, stopped := make(chan string, 16), make(chan error, 2)
	campaign := func(identity string) context.CancelFunc {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			stopped <- client.Lead(ctx, "default", "election", identity, func(term context.Context) error {
				story <- identity + " leads"
				<-term.Done()
				story <- identity + " stops"
				return term.Err()
			})
		}()
		return cancel
	}
	expect := func(want string) {
		t.Helper()
		select {
		case got := <-story:
			require.Equal(t, want, got)
		case <-time.After(time.Minute):
			t.Fatalf("no sign that %s", want)
		}
	}
	leases, err := client.REST(coordinationv1.SchemeGroupVersion)
	require.NoError(t, err)

	stopA := campaign("a")
	expect("a leads")
	// A rival takes the Lease, and then dies without giving it up.
	require.NoError(t, leases.Patch(types.MergePatchType).Namespace("default").Resource("leases").Name("election").
		Body([]byte(`{"spec":{"holderIdentity":"rival","leaseDurationSeconds":1}}`)).Do(t.Context()).Error())
	expect("a stops")
	expect("a leads")

	renewed := func() time.Time {
		var lease coordinationv1.Lease
		require.NoError(t, leases.Get().Namespace("default").Resource("leases").Name("election").Do(t.Context()).Into(&lease))
		return lease.Spec.RenewTime.Time
	}
	before, stopB := renewed(), campaign("b")
	require.Eventually(t, func() bool { return renewed().After(before) }, time.Minute, 50*time.Millisecond)
	stopA()
	expect("a stops")
	expect("b leads")
	stopB()
	assert.NoError(t, errors.Join(<-stopped, <-stopped))
}
