package page_test

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/page"
	"github.com/nodemend/nodemend/cli/terminal"
)

func ask(t *testing.T, method, host, path string) int {
	request, answer := httptest.NewRequestWithContext(t.Context(), method, path, nil), httptest.NewRecorder()
	request.Host = host
	page.Handler(page.Source{Facts: func() explain.Facts { return explain.Facts{Now: time.Now()} }}).ServeHTTP(answer, request)
	assert.Contains(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'")
	return answer.Code
}

func TestItAnswersOnlyToItsOwnName(t *testing.T) {
	for _, path := range []string{"/", "/main.js", "/data/fleet", "/data/report?since=7d"} {
		for _, host := range []string{"127.0.0.1:8080", "LOCALHOST:9", "[::1]:80", "localhost"} {
			assert.Equal(t, http.StatusOK, ask(t, http.MethodGet, host, path), host+path)
		}
		for _, host := range []string{"", "rebound.test:8080", "localhost.rebound.test", "127.0.0.1.rebound.test", "0.0.0.0:8080"} {
			assert.Equal(t, http.StatusMisdirectedRequest, ask(t, http.MethodGet, host, path), host+path)
		}
	}
}

func TestItsCommandsRelyOnNoVariable(t *testing.T) {
	request, answer := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/data/fleet", nil), httptest.NewRecorder()
	page.Handler(page.Source{
		Caller:  terminal.Caller{Context: "a", Inherited: true},
		Facts:   func() explain.Facts { return explain.Facts{} },
		Trouble: func() (time.Time, error) { return time.Now(), errors.New("see `nodemend doctor`") },
	}).ServeHTTP(answer, request)
	assert.Contains(t, answer.Body.String(), "`nodemend --context a doctor`")
}

func TestItOnlyShows(t *testing.T) {
	assert.Equal(t, http.StatusMethodNotAllowed, ask(t, http.MethodPost, "localhost", "/data/fleet"))
	assert.Equal(t, http.StatusNotFound, ask(t, http.MethodGet, "localhost", "/data/node?name=gpu-1"))
	assert.Equal(t, http.StatusBadRequest, ask(t, http.MethodGet, "localhost", "/data/report?since=ever"))
}

func TestItListensOnlyOnLoopback(t *testing.T) {
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "8080", ""} {
		_, err := page.Listen(t.Context(), address)
		assert.ErrorContains(t, err, "listens only on loopback", address)
	}
	listener, err := page.Listen(t.Context(), ":0")
	require.NoError(t, err)
	defer listener.Close()
	assert.True(t, listener.Addr().(*net.TCPAddr).IP.IsLoopback())
	_, err = page.Listen(t.Context(), listener.Addr().String())
	assert.ErrorContains(t, err, "choose another port")
}
