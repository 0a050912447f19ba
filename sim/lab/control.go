package lab

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nodemend/nodemend/shared/text"
)

const (
	addressFile = "lab.json"
	// maxBytes bounds an order, its answer and the address file.
	maxBytes     = 4 << 10
	orderTimeout = 30 * time.Second
)

// ErrNoLab means that no lab answers.
var ErrNoLab = errors.New("no lab is running; start one in another terminal with `nodemend lab`")

// address has no host, so that an order can go nowhere but to loopback.
type address struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
}

// Dir holds the lab's kubeconfig and logs.
func (l *Lab) Dir() string { return filepath.Dir(l.Plane.Kubeconfig) }

// TakeOrders lets Send reach the lab until it stops, by way of a file in its own
// directory and in shared. Each order that it carries out is told to done.
func (l *Lab) TakeOrders(shared string, done func(string)) error {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: l.orders(done), ReadTimeout: orderTimeout}}
	server.Start()
	l.stops = append(l.stops, server.Close)
	content, err := json.Marshal(address{listener.Addr().(*net.TCPAddr).Port, l.secret})
	if err != nil {
		return err
	}
	for _, dir := range []string{l.Dir(), shared} {
		path := filepath.Join(dir, addressFile)
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(path, content, 0o600)); err != nil {
			return fmt.Errorf("leaving the lab's address for `lab fault`: %w", err)
		}
		l.stops = append(l.stops, func() {
			// A lab that started later may have taken the file.
			if current, _ := os.ReadFile(path); bytes.Equal(current, content) {
				_ = os.Remove(path)
			}
		})
	}
	return nil
}

func (l *Lab) orders(done func(string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+l.secret {
			http.Error(w, "the token is another lab's", http.StatusUnauthorized)
			return
		}
		var order Order
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBytes)).Decode(&order); err != nil {
			http.Error(w, "the order is unreadable or over 4 KiB; check the names of the node and the fault", http.StatusUnprocessableEntity)
			return
		}
		answer, err := l.obey(order)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		done(answer)
		_, _ = io.WriteString(w, answer)
	}
}

// Send gives an order to the lab whose address is in the first of dirs that has one, and returns what it did.
func Send(ctx context.Context, order Order, dirs ...string) (string, error) {
	to, found := findAddress(dirs)
	if !found {
		return "", ErrNoLab
	}
	body, err := json.Marshal(order)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://127.0.0.1:"+strconv.Itoa(to.Port), bytes.NewReader(body))
	if err != nil {
		return "", ErrNoLab
	}
	request.Header.Set("Authorization", "Bearer "+to.Token)
	response, err := (&http.Client{Timeout: orderTimeout}).Do(request)
	if err != nil {
		return "", cmp.Or(ctx.Err(), ErrNoLab)
	}
	defer response.Body.Close()
	raw, err := io.ReadAll(io.LimitReader(response.Body, maxBytes))
	switch answer := text.Clean(string(raw), maxBytes); {
	case err != nil:
		return "", fmt.Errorf("reading the lab's answer: %w", err)
	case response.StatusCode == http.StatusOK:
		return answer, nil
	case response.StatusCode == http.StatusUnprocessableEntity:
		return "", errors.New(answer)
	default:
		return "", ErrNoLab
	}
}

func findAddress(dirs []string) (found address, ok bool) {
	for _, dir := range dirs {
		file, err := os.Open(filepath.Join(dir, addressFile))
		if err != nil {
			continue
		}
		err = json.NewDecoder(io.LimitReader(file, maxBytes)).Decode(&found)
		_ = file.Close()
		if err == nil && found.Port > 0 {
			return found, true
		}
	}
	return address{}, false
}
