package simcloud

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
)

const maxRequestBytes = 1 << 20

var errDropped = errors.New("simcloud: the connection broke before the reply")

// object is a JSON object in a reply.
type object map[string]any

// refusal is an API error.
type refusal struct {
	status        int
	code, message string
}

func badRequest(code, message string) *refusal { return &refusal{http.StatusBadRequest, code, message} }
func forbidden(code, message string) *refusal  { return &refusal{http.StatusForbidden, code, message} }
func notFound(code, message string) *refusal   { return &refusal{http.StatusNotFound, code, message} }

// outcome is how a request ended: with a body, a refusal, or neither if dropped.
type outcome struct {
	body    object
	refusal *refusal
	// inert marks a reply with status 200 that changed nothing.
	inert bool
	// guest, if set, is the part of the effect that runs without the lock.
	guest func()
}

func reply(body object) outcome { return outcome{body: body} }
func refuse(r *refusal) outcome { return outcome{refusal: r} }

// ServeHTTP answers one API request.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body, err := c.serve(r)
	if err != nil {
		panic(http.ErrAbortHandler) // net/http's way to close the connection.
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// Transport serves requests in process, whatever host they name.
func (c *Cloud) Transport() http.RoundTripper { return transport{c} }

type transport struct{ cloud *Cloud }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer func() { _ = r.Body.Close() }()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	status, body, err := t.cloud.serve(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		StatusCode: status, Request: r,
		Header: http.Header{"Content-Type": {"application/json"}},
		Body:   io.NopCloser(bytes.NewReader(body)),
	}, nil
}

func (c *Cloud) serve(r *http.Request) (status int, body []byte, err error) {
	if r.Body != nil {
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxRequestBytes)); err != nil {
			return 0, nil, err
		}
	}
	request := signedOf(r, body)
	result := c.handle(request)
	status = http.StatusOK
	if result.refusal != nil {
		status = result.refusal.status
		result.body = object{"Code": result.refusal.code, "Message": result.refusal.message}
	}
	if result.body == nil {
		return 0, nil, errDropped
	}
	// Not from the serial, so that ids of events don't depend on who has polled.
	result.body["RequestId"] = "sim-" + request.headers["x-acs-signature-nonce"]
	body, err = json.Marshal(result.body)
	return status, body, err
}

func (c *Cloud) handle(request signed) outcome {
	if r := request.verify(c.options.AccessKeyID, c.options.AccessKeySecret); r != nil {
		return refuse(r)
	}
	version, name := request.headers["x-acs-version"], request.headers["x-acs-action"]
	act, known := actions[version][name]
	if !known || request.method != http.MethodPost || request.path != "/" {
		return refuse(notFound("InvalidAction.NotFound", "There is no such API."))
	}
	p := params{request.query}
	if version == lingjunVersion {
		form, err := url.ParseQuery(string(request.body))
		if err != nil {
			return refuse(badRequest("InvalidParameter", "The body is not a form."))
		}
		p = params{form}
	}

	call, intercept := c.announce(name, act, p)
	if intercept != nil && intercept(call, Before) {
		return outcome{}
	}
	call, result := c.perform(call, act, p, request.headers["x-acs-signature-nonce"])
	if result.guest != nil {
		result.guest()
	}
	if intercept != nil && intercept(call, After) {
		return outcome{}
	}
	return result
}

func (c *Cloud) announce(name string, act action, p params) (Call, func(Call, Moment) bool) {
	defer c.enter()()
	call := Call{At: c.now, Action: name, Mutating: act.mutating}
	if act.target != nil {
		call.Target = act.target(c, p)
	}
	return call, c.intercept
}

func (c *Cloud) perform(call Call, act action, p params, nonce string) (Call, outcome) {
	defer c.enter()()
	if c.nonces[nonce] {
		return call, refuse(badRequest("SignatureNonceUsed", "The nonce has been used."))
	}
	c.nonces[nonce] = true

	var result outcome
	failure, failing := c.nextFailure(call.Action)
	if !failing || failure.AfterEffect {
		result = act.invoke(c, p)
		call.Performed = result.refusal == nil && !result.inert
	}
	call.At = c.now
	c.calls = append(c.calls, call)
	if failing {
		result.body, result.refusal = nil, nil
		if !failure.Drop {
			result.refusal = &refusal{failure.Status, failure.Code, "The simulated cloud was told to fail."}
		}
	}
	return call, result
}
