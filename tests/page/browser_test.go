package page_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const patience = 90 * time.Second

// browser is one tab of a headless Chromium, driven over its DevTools pipe. The
// libraries for this take longer to compile than the tests take to run.
type browser struct {
	requests, answers *os.File
	reader            *bufio.Reader
	session           string
	calls             int
	// complaints are the page's exceptions, and whatever the browser refused it or failed to load.
	complaints []string
}

type object map[string]any

func findChromium(t *testing.T) string {
	if testing.Short() {
		t.Skip("-short leaves out tests that need a browser")
	}
	for _, name := range []string{os.Getenv("NODEMEND_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const remedy = "install Chromium, or name it in NODEMEND_CHROMIUM"
	require.NotEqual(t, "true", os.Getenv("CI"), "CI must test the page: "+remedy)
	t.Skipf("*** NOT TESTED: %s needs a browser *** %s", t.Name(), remedy)
	return ""
}

func newBrowser(t *testing.T) *browser {
	home := t.TempDir()
	flags := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + home, "--disable-gpu", "--hide-scrollbars", "--no-first-run",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	theirRequests, requests, err := os.Pipe()
	require.NoError(t, err)
	answers, theirAnswers, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), findChromium(t), append(flags, "about:blank")...)
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), "HOME="+home, "TZ=UTC"), []*os.File{theirRequests, theirAnswers}
	// Chromium leaves when its pipe closes, and so takes its children along.
	cmd.Cancel, cmd.WaitDelay = requests.Close, patience
	require.NoError(t, cmd.Start())
	_, _ = theirRequests.Close(), theirAnswers.Close()
	t.Cleanup(func() { _, _ = cmd.Wait(), answers.Close() })

	b := &browser{requests: requests, answers: answers, reader: bufio.NewReader(answers)}
	var ids struct{ TargetID, SessionID string }
	b.call(t, "Browser.grantPermissions", object{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}}, nil)
	b.call(t, "Target.createTarget", object{"url": "about:blank"}, &ids)
	b.call(t, "Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids)
	b.session = ids.SessionID
	b.call(t, "Runtime.enable", object{}, nil)
	b.call(t, "Log.enable", object{}, nil)
	b.call(t, "Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	return b
}

func (b *browser) call(t *testing.T, method string, params object, result any) {
	t.Helper()
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	encoded, err := json.Marshal(request)
	require.NoError(t, err)
	_, err = b.requests.Write(append(encoded, 0))
	require.NoError(t, err)
	require.NoError(t, b.answers.SetReadDeadline(time.Now().Add(patience)))
	for {
		raw, err := b.reader.ReadBytes(0)
		require.NoError(t, err, "Chromium did not answer %s", method)
		var message struct {
			ID                    int
			Method                string
			Params, Result, Error json.RawMessage
		}
		require.NoError(t, json.Unmarshal(raw[:len(raw)-1], &message))
		if message.Method == "Runtime.exceptionThrown" || message.Method == "Log.entryAdded" {
			b.complaints = append(b.complaints, string(message.Params))
		}
		if message.ID == b.calls {
			require.Empty(t, string(message.Error), method)
			if result != nil {
				require.NoError(t, json.Unmarshal(message.Result, result))
			}
			return
		}
	}
}

// eval returns the value of a JavaScript expression, as a string.
func (b *browser) eval(t *testing.T, format string, args ...any) string {
	t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call(t, "Runtime.evaluate", object{"expression": "(async () => String(await (" + fmt.Sprintf(format, args...) + ")))()", "awaitPromise": true}, &answer)
	require.Empty(t, string(answer.ExceptionDetails))
	return answer.Result.Value
}

func (b *browser) text(t *testing.T, selector string) string {
	t.Helper()
	return b.eval(t, "document.querySelector(%q)?.innerText ?? ''", selector)
}

func (b *browser) count(t *testing.T, selector string) string {
	t.Helper()
	return b.eval(t, "document.querySelectorAll(%q).length", selector)
}

// await waits until what an element shows matches a regular expression.
func (b *browser) await(t *testing.T, selector, pattern string) {
	t.Helper()
	for deadline := time.Now().Add(patience); b.eval(t, "new RegExp(%q, 's').test(document.querySelector(%q)?.innerText ?? '')", pattern, selector) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never matched %s:\n%s\n%v", selector, pattern, b.text(t, selector), b.complaints)
		}
	}
}

func (b *browser) open(t *testing.T, url string) {
	t.Helper()
	b.resize(t, 1360, 965)
	b.call(t, "Page.navigate", object{"url": "about:blank"}, nil) // A new fragment alone would load nothing.
	b.call(t, "Page.navigate", object{"url": url}, nil)
	b.complaints = nil
}

func (b *browser) resize(t *testing.T, width, height int) {
	b.call(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) prefer(t *testing.T, scheme string) {
	b.call(t, "Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

// click uses the mouse, so it misses an element that something else covers.
func (b *browser) click(t *testing.T, selector string) {
	t.Helper()
	var box struct{ X, Y, Width, Height float64 }
	found := b.eval(t, "(e => (e.scrollIntoView({block: 'center'}), JSON.stringify(e.getBoundingClientRect())))(document.querySelector(%q))", selector)
	require.NoError(t, json.Unmarshal([]byte(found), &box))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call(t, "Input.dispatchMouseEvent", object{"type": kind, "x": box.X + box.Width/2, "y": box.Y + box.Height/2, "button": "left", "clickCount": 1}, nil)
	}
}

// press takes a key such as "/" or "Shift+Tab". The browser acts on one only if it is given the code too.
func (b *browser) press(t *testing.T, keys ...string) {
	for _, key := range keys {
		key, shifted := strings.CutPrefix(key, "Shift+")
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]}
		if key == "Enter" {
			event["text"] = "\r"
		}
		if shifted {
			event["modifiers"] = 8
		}
		b.call(t, "Input.dispatchKeyEvent", event, nil)
	}
}

func (b *browser) focus(t *testing.T, selector string) {
	t.Helper()
	b.eval(t, "document.querySelector(%q).focus()", selector)
}

// focused says what has the focus, by what it does.
func (b *browser) focused(t *testing.T) string {
	t.Helper()
	return b.eval(t, "(e => e.dataset.copy ?? e.ariaLabel ?? e.hash ?? (e.dataset.more ? e.innerText : e.tagName))(document.activeElement)")
}

// measure returns the least of a property of the boxes that are shown.
func (b *browser) measure(t *testing.T, selector, property string) float64 {
	t.Helper()
	least, err := strconv.ParseFloat(b.eval(t, "Math.min(...[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.getBoundingClientRect().%s))", selector, property), 64)
	require.NoError(t, err)
	require.False(t, math.IsInf(least, 0), "nothing shows as %s", selector)
	return least
}

func (b *browser) write(t *testing.T, words string) {
	b.call(t, "Input.insertText", object{"text": words}, nil)
}

// photograph saves the page in light and dark, if NODEMEND_SCREENSHOTS names a directory.
func (b *browser) photograph(t *testing.T, name string) {
	dir := os.Getenv("NODEMEND_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		b.prefer(t, scheme)
		var picture struct{ Data []byte }
		b.call(t, "Page.captureScreenshot", object{}, &picture)
		require.NoError(t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), picture.Data, 0o644))
	}
}
