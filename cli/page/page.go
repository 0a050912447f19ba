// Package page serves the fleet as a read-only web page. The page only draws:
// what it says comes from packages explain and report.
package page

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nodemend/nodemend/cli/explain"
	"github.com/nodemend/nodemend/cli/report"
	"github.com/nodemend/nodemend/cli/terminal"
)

//go:embed static
var embedded embed.FS

// Source is what the page shows. Its functions are called from many goroutines.
type Source struct {
	// Cluster is the page's heading.
	Cluster string
	Caller  terminal.Caller
	Facts   func() explain.Facts
	// Trouble, if set, says since when and why the facts may be out of date.
	Trouble func() (time.Time, error)
}

// Listen refuses any address but loopback, since the page shows what the person's credentials can read to whoever asks.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if err != nil || !isLoopback(host) {
		return nil, errors.New("the page has no login, so it listens only on loopback, such as 127.0.0.1:8080; from another machine, use ssh -L")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or 0 for a free one", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// The browser may load nothing from elsewhere, and may turn no string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler serves the page and its data.
func Handler(source Source) http.Handler {
	source.Caller.Inherited = false         // The shell that serves the page is busy, so a command is pasted into another.
	static, _ := fs.Sub(embedded, "static") // The name is a valid path.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(static))
	mux.HandleFunc("GET /data/fleet", source.serveFleet)
	mux.HandleFunc("GET /data/node", source.serveNode)
	mux.HandleFunc("GET /data/report", source.serveReport)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		// Another site can point its own name at 127.0.0.1. The port may differ, behind ssh -L.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "This page answers only to localhost and loopback addresses. Open the address that nodemend printed.", http.StatusMisdirectedRequest)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func writeJSON[T fleet | node | report.Report](w http.ResponseWriter, caller terminal.Caller, data T) {
	document, err := caller.JSON(data)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(document) // The reader has left.
}
