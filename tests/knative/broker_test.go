package knative

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/shared/events"
	"github.com/nodemend/nodemend/shared/transport/broker"
	"github.com/nodemend/nodemend/triggers"
)

// These tests hold the Broker to what Knative Eventing's own was seen to do, at its commit 8cf4c4b.

const deadLetters = "dead-letters"

// subscribers answers in place of the network, and keeps the headers of what each host was sent.
type subscribers struct {
	answer func(host string) int

	mu  sync.Mutex
	got map[string][]http.Header
}

func (s *subscribers) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	s.got[r.URL.Host] = append(s.got[r.URL.Host], r.Header)
	s.mu.Unlock()
	return &http.Response{StatusCode: s.answer(r.URL.Host), Body: http.NoBody}, nil
}

// post sends one event for drain, and returns the Broker's answer and what was delivered before it.
func post(t *testing.T, filterDown bool, answer func(host string) int) (status int, got map[string][]http.Header) {
	routes, err := broker.Load(triggers.FS)
	require.NoError(t, err)
	network := &subscribers{answer: answer, got: map[string][]http.Header{}}
	b := &Broker{routes: routes, client: &http.Client{Transport: network}, alive: t.Context(),
		address: func(function string) string { return "http://" + cmp.Or(function, deadLetters) }}
	b.FilterDown.Store(filterDown)
	request, err := cehttp.NewHTTPRequestFromEvent(t.Context(), BrokerPath, events.New(events.StepDrain, "test", "1", "gpu-1", time.Now()))
	require.NoError(t, err)
	response := httptest.NewRecorder()
	b.ServeHTTP(response, request)
	return response.Code, network.got
}

func TestTheBrokerAnswersOnlyWhenTheSubscriberHas(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		status, got := post(t, false, func(string) int { time.Sleep(time.Minute); return http.StatusOK })
		assert.Equal(t, http.StatusAccepted, status)
		assert.Equal(t, time.Minute, time.Since(start))
		assert.Len(t, got, 1)
		assert.Len(t, got["drain"], 1)
	})
}

func TestADeadLetterThatTheSinkTakesIsA202(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status, got := post(t, false, func(host string) int {
			return map[string]int{"drain": http.StatusServiceUnavailable, deadLetters: http.StatusOK}[host]
		})
		assert.Equal(t, http.StatusAccepted, status)
		assert.Len(t, got["drain"], 3, "the manifests allow two retries")
		require.Len(t, got[deadLetters], 1)
		assert.Equal(t, "503", got[deadLetters][0].Get("Ce-Knativeerrorcode"))
	})
}

func TestWithTheFilterDownAnEventIsOneDeadLetterForEachTrigger(t *testing.T) {
	routes, err := broker.Load(triggers.FS)
	require.NoError(t, err)
	status, got := post(t, true, func(string) int { return http.StatusOK })
	assert.Equal(t, http.StatusAccepted, status)
	assert.Len(t, got, 1, "no function is reached")
	assert.Len(t, got[deadLetters], len(routes.All()))
}
