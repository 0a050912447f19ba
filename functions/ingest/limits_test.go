package ingest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/shared/kube/cluster"
	"github.com/nodemend/nodemend/sim/memcluster"
)

func newProcess(t *testing.T) *world {
	w := newWorld(t)
	w.process = New(w.env, w.options)
	return w
}

func cloudPush(name string, id int) string {
	return fmt.Sprintf(`{"product":"ECS","name":"Instance:%s","content":{"instanceId":"i-%d","eventId":"e-%[2]d"}}`, name, id)
}

// flood spreads requests over 30 seconds, and counts their statuses.
func (w *world) flood(count int, path string, body func(i int) string, changes ...func(*http.Request)) map[int]int {
	statuses := map[int]int{}
	for i := range count {
		status, _ := w.post(path, body(i), changes...)
		statuses[status]++
		w.pass(30 * time.Second / time.Duration(count))
	}
	return statuses
}

func TestRepeatedPushesAreMergedAndLeaveRoomForNews(t *testing.T) {
	w := newProcess(t)
	statuses := w.flood(1860, "/push/cloudmonitor", func(int) string { return cloudPush("SystemMaintenance.Reboot", 1) })
	assert.Equal(t, map[int]int{http.StatusOK: 1860}, statuses)
	assert.InDelta(t, pollBurst/2+30*pollRate, len(w.sent), 1)
	assert.Contains(t, w.accept("/push/cloudmonitor", cloudPush("SystemMaintenance.Reboot", 2)), "accepted as a hint")
}

func TestPushesBeyondTheRateOfPollsAreRefusedButSpotReclaimsAreNot(t *testing.T) {
	w := newProcess(t)
	statuses := w.flood(1860, "/push/cloudmonitor", func(i int) string { return cloudPush("SystemMaintenance.Reboot", i) })
	assert.InDelta(t, pollBurst+30*pollRate, len(w.sent), 1)
	assert.Equal(t, map[int]int{http.StatusOK: len(w.sent), http.StatusTooManyRequests: 1860 - len(w.sent)}, statuses)
	for i := range 200 {
		assert.Contains(t, w.accept("/push/cloudmonitor", cloudPush("PreemptibleInstanceInterruption", i)), "accepted as a hint")
	}
}

func TestRepeatsOfOneSpotReclaimAreMerged(t *testing.T) {
	w := newProcess(t)
	statuses := w.flood(1860, "/push/cloudmonitor", func(int) string { return cloudPush("PreemptibleInstanceInterruption", 1) })
	assert.Equal(t, map[int]int{http.StatusOK: 1860}, statuses)
	assert.Len(t, w.sent, 6, "one in five seconds, as the cloud's API may lag its push")
}

func TestNoAnswerLeavesASpotReclaimToTheNextPoll(t *testing.T) {
	w := newProcess(t)
	for i := range reclaimBurst {
		w.accept("/push/cloudmonitor", cloudPush("PreemptibleInstanceInterruption", i))
	}
	assert.NotContains(t, w.accept("/push/cloudmonitor", cloudPush("PreemptibleInstanceInterruption", 0)), "next poll")
	status, answer := w.post("/push/cloudmonitor", cloudPush("PreemptibleInstanceInterruption", reclaimBurst))
	assert.Equal(t, http.StatusTooManyRequests, status)
	assert.NotContains(t, answer, "next poll")
}

func TestStrangersFillNeitherTheLogNorTheRate(t *testing.T) {
	w := newProcess(t)
	statuses := w.flood(3000, "/events", func(int) string { return "" }, func(r *http.Request) { r.Header.Del("Authorization") })
	assert.InDelta(t, strangerBurst+30*strangerRate, statuses[http.StatusUnauthorized], 1)
	assert.Equal(t, 3000, statuses[http.StatusUnauthorized]+statuses[http.StatusTooManyRequests])
	assert.LessOrEqual(t, strings.Count(w.log.String(), "\n"), logBurst+3)
	assert.Contains(t, w.log.String(), "unloggedBefore=")

	w.report(xid48, "True", false)
	w.post("/events", reportEvent(`{"node":"gpu-9","type":"FanStopped","status":"True"}`))
	assert.Contains(t, w.log.String(), "gpu-9")
}

// fansStopped is one push, with an alert for each node.
func (w *world) fansStopped(nodes ...string) string {
	var alerts []string
	for _, node := range nodes {
		alerts = append(alerts, fmt.Sprintf(`{"status":"firing","startsAt":%q,"labels":{"node":%q,"fault":"FanStopped"}}`, w.now.Format(time.RFC3339), node))
	}
	return webhook(alerts...)
}

func unknownNodes(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("other-", i))
	}
	return names
}

func TestAlertsHaveACountAndARate(t *testing.T) {
	w := newProcess(t)
	push := func(unknown int) (int, string) {
		return w.post("/push/alertmanager", w.fansStopped(append(unknownNodes(unknown), "gpu-1")...))
	}
	status, answer := push(maxAlerts)
	assert.Equal(t, http.StatusRequestEntityTooLarge, status)
	assert.Contains(t, answer, "1001 alerts, and the limit is 1000")
	assert.Zero(t, w.state("gpu-1", "FanStopped"))

	before := len(w.cluster.Requests())
	_, answer = push(maxAlerts - 1)
	assert.Contains(t, answer, "FanStopped on gpu-1: recorded")
	assert.Less(t, len(w.cluster.Requests())-before, 30, "unknown nodes cost one list")

	status, _ = push(maxAlerts - 1)
	assert.Equal(t, http.StatusTooManyRequests, status)
	w.pass(10 * time.Second)
	status, _ = push(maxAlerts - 1)
	assert.Equal(t, http.StatusOK, status)
}

func TestUnknownNodesCostFewListsHoweverTheyAreGrouped(t *testing.T) {
	w := newProcess(t)
	lists := 0
	w.cluster.Intercept(func(r memcluster.Request) error {
		if r.Verb == "list" && r.Resource == "nodes" {
			lists++
		}
		return nil
	})
	statuses := w.flood(600, "/push/alertmanager", func(int) string { return w.fansStopped("other") })
	assert.Equal(t, map[int]int{http.StatusUnprocessableEntity: 600}, statuses)
	assert.InDelta(t, listBurst+3, lists, 1)

	before := len(w.cluster.Requests())
	w.post("/push/alertmanager", w.fansStopped(unknownNodes(maxAlerts)...))
	assert.Less(t, len(w.cluster.Requests())-before, 5*manyUnknown)
}

// brokenList shows one node, and then fails.
type brokenList struct{ cluster.Client }

func (brokenList) EachNode(_ context.Context, visit func(*corev1.Node)) error {
	visit(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "gpu-0"}})
	return errors.New("the second page timed out")
}

func TestAListThatFailsHalfWayRefusesNoRealNode(t *testing.T) {
	w := newWorld(t)
	w.env.Cluster = brokenList{w.env.Cluster}
	w.process = New(w.env, w.options)
	_, answer := w.post("/push/alertmanager", w.fansStopped("other", "gpu-1"))
	assert.Contains(t, answer, "FanStopped on gpu-1: recorded")
}
