package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNotifyTest(t *testing.T) {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		posts.Add(1)
		body, _ := io.ReadAll(r.Body)
		assert.Contains(t, string(body), "Test alert")
		_, _ = io.WriteString(w, `{"errcode":310000,"errmsg":"sign not match for `+r.URL.RawQuery+`"}`)
	}))
	defer server.Close()
	both := []string{"--notify", "dingtalk=" + server.URL + "/send?access_token=TOPSECRET1", "--notify", "webhook=" + server.URL}
	run := func(args ...string) outcome { return nodemend(t, append([]string{"notify", "test"}, args...)...) }

	assert.Equal(t, outcome{code: 1, stdout: "dingtalk (dingtalk): failed: the receiver refused (code 310000 sign not match for [hidden]); " +
		"check its URL, its secret and its security settings\nwebhook (webhook): sent\n"}, run(both...))
	assert.Equal(t, outcome{stdout: "webhook (webhook): sent\n"}, run(append(both, "webhook")...))
	assert.EqualValues(t, 3, posts.Load())

	assert.Contains(t, run(append(both, "--dry-run")...).stdout, "Summaries at 10:00 and 18:00 (UTC), reminders every 15m.")
	assert.Contains(t, run(append(both, "hook")...).stderr, "there are dingtalk and webhook")
	assert.Contains(t, run().stderr, "there is no receiver")
	assert.EqualValues(t, 3, posts.Load())

	file := filepath.Join(t.TempDir(), "alerts.yaml")
	require.NoError(t, os.WriteFile(file, []byte("receivrs: []\ntimezone: UTC\n"), 0o600))
	assert.Equal(t, outcome{code: 2, stderr: file + `:1: receivrs: unknown field; did you mean "receivers"?` + "\n" +
		file + `:2: timezone: unknown field; did you mean "timeZone"?` + "\n"}, run("--notify-config", file))
}
