package notify

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
)

// robot plays a receiver by its makers' rules. Breaking a size or rate limit fails the test.
type robot struct {
	t      *testing.T
	kind   Kind
	secret string
	now    func() time.Time

	mu   sync.Mutex
	down bool
	// answer, if set, replies in the robot's place while it returns true.
	answer   func(w http.ResponseWriter, body string) bool
	attempts int
	arrivals []time.Time
	got      []message
}

type message struct {
	at     time.Time
	header http.Header
	path   string
	body   string
	text   string
}

func (r *robot) serve(request *http.Request) (*http.Response, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts++
	if r.down {
		return nil, errors.New("connection refused on the way to " + request.URL.String())
	}
	assert.Equal(r.t, http.MethodPost, request.Method)
	body, _ := io.ReadAll(request.Body)
	reply := httptest.NewRecorder()
	if r.answer == nil || !r.answer(reply, string(body)) {
		_, _ = reply.WriteString(r.accept(request, body))
	}
	return reply.Result(), nil
}

func mac(key, message string) string {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(h.Sum(nil))
}

func (r *robot) accept(request *http.Request, body []byte) (reply string) {
	var text string
	switch r.kind {
	case DingTalk, WeCom:
		var m struct {
			MsgType string
			Text    struct{ Content string }
		}
		assert.NoError(r.t, json.Unmarshal(body, &m))
		assert.Equal(r.t, "text", m.MsgType)
		r.limit(20, time.Minute)
		query := request.URL.Query()
		assert.Equal(r.t, token, query.Get("access_token"))
		stamp := strconv.FormatInt(r.now().UnixMilli(), 10)
		if r.secret != "" && (query.Get("timestamp") != stamp || query.Get("sign") != mac(r.secret, stamp+"\n"+r.secret)) {
			return `{"errcode":310000,"errmsg":"sign not match"}`
		}
		if r.kind == WeCom {
			assert.LessOrEqual(r.t, len(m.Text.Content), 2048)
		}
		text, reply = m.Text.Content, `{"errcode":0,"errmsg":"ok"}`
	case Feishu:
		var m struct {
			Type            string `json:"msg_type"`
			Timestamp, Sign string
			Content         struct{ Text string }
		}
		assert.NoError(r.t, json.Unmarshal(body, &m))
		assert.Equal(r.t, "text", m.Type)
		assert.LessOrEqual(r.t, len(body), 20000)
		r.limit(5, time.Second, 100)
		stamp := strconv.FormatInt(r.now().Unix(), 10)
		if r.secret != "" && (m.Timestamp != stamp || m.Sign != mac(stamp+"\n"+r.secret, "")) {
			return `{"code":19021,"msg":"sign match fail"}`
		}
		text, reply = m.Content.Text, `{"code":0,"msg":"success"}`
	case Slack:
		var m struct{ Text string }
		assert.NoError(r.t, json.Unmarshal(body, &m))
		r.limit(5, time.Second, 60)
		text, reply = m.Text, "ok"
	case Webhook:
		var e event.Event
		var data struct{ Text string }
		assert.NoError(r.t, json.Unmarshal(body, &e))
		assert.NoError(r.t, e.Validate())
		assert.NoError(r.t, e.DataAs(&data))
		text = data.Text
	case Alertmanager:
		var alerts []alert
		assert.NoError(r.t, json.Unmarshal(body, &alerts))
		for _, a := range alerts {
			text += fmt.Sprintf("%s %s firing=%t\n", a.Labels["alertname"], a.Labels["node"], a.EndsAt.After(r.now()))
		}
	}
	r.got = append(r.got, message{r.now(), request.Header, request.URL.Path, strings.TrimSpace(string(body)), text})
	return reply
}

// limit checks one window, and the messages of the last minute if that has a limit too.
func (r *robot) limit(most int, window time.Duration, perMinute ...int) {
	r.arrivals = append(r.arrivals, r.now())
	check := func(most int, window time.Duration) {
		if n := len(r.arrivals); n > most {
			assert.GreaterOrEqual(r.t, r.now().Sub(r.arrivals[n-1-most]), window, "more than %d messages in %s", most, window)
		}
	}
	check(most, window)
	for _, most := range perMinute {
		check(most, time.Minute)
	}
}

// take returns the texts that have arrived since it was last called.
func (r *robot) take() []string {
	var texts []string
	for _, m := range r.got {
		texts = append(texts, m.text)
	}
	r.got = nil
	return texts
}

func (r *robot) takeAll() string { return strings.Join(r.take(), "\n") + "\n" }
