package rig

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// Relay returns a URL at once for a server whose loopback address is given later.
func Relay(t *testing.T) (address string, pointAt func(host string)) {
	var target atomic.Value
	target.Store("")
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: target.Load().(string)})
	}})
	t.Cleanup(server.Close)
	return server.URL, func(host string) { target.Store(host) }
}
