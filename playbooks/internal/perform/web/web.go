// Package web performs the HTTP effect.
//
// Its care goes to two things. A request that changes something and may have
// arrived is never reported as failed, nor sent twice. And what the playbook
// meant for one host goes to no other, and into no error: a URL's path and query
// often hold a secret.
package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"docket/internal/lazy"
	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

var (
	headerName  = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")
	headerValue = lazy.Regexp(`^[^\x00-\x08\x0a-\x1f\x7f]*$`)
	query       = lazy.Regexp(`\?[^\s"]+`)
)

// Client sends requests.
type Client struct{ transport http.RoundTripper }

// New returns a Client that uses the given transport, or its own for nil.
func New(transport http.RoundTripper) *Client {
	if transport == nil {
		// When a reused connection breaks, net/http silently repeats any request that
		// has an Idempotency-Key, whether or not the server honours it.
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: run.MaxOutput / 4}
	}
	return &Client{transport}
}

// Do sends r, with key as its Idempotency-Key unless it has one.
func (c *Client) Do(ctx context.Context, key string, r *run.Request) run.Result {
	var dialed, connected atomic.Bool
	req, err := request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialed.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), key, r)
	if err != nil {
		return run.Result{Outcome: run.Errored, Error: err.Error()}
	}
	redirected := false
	client := http.Client{Transport: c.transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		redirected = true
		return redirect(r, next, via)
	}}
	var body []byte
	reply, err := client.Do(req)
	if err == nil {
		defer reply.Body.Close()
		body, err = readAtMost(reply.Body)
	}
	if err == nil {
		return result(r, req.URL.Host, reply, body)
	}

	// A transport of another kind may not trace, so silence proves nothing.
	op, _ := errors.AsType[*net.OpError](err)
	unsent := !redirected && !connected.Load() && (dialed.Load() || op != nil && op.Op == "dial")
	if unsent {
		return run.Result{Outcome: run.Errored, Error: fmt.Sprintf("cannot reach %s: %s", req.URL.Host, cause(ctx, err))}
	}
	lost := run.Result{Outcome: run.Errored, Error: fmt.Sprintf("no complete reply from %s: %s", req.URL.Host, cause(ctx, err))}
	if !effects.SafeRequest(r) {
		lost.Outcome, lost.Error = run.Uncertain, lost.Error+"; the "+req.Method+" may have arrived"
	}
	return lost
}

func request(ctx context.Context, key string, r *run.Request) (*http.Request, error) {
	if u, err := url.Parse(r.URL); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the URL cannot be read; it must start with https:// or http:// and a host, and hold no line break or stray %")
	}
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, fmt.Errorf("%.20q is not an HTTP method; use one such as GET or POST", r.Method)
	}
	for name, values := range r.Header {
		for _, value := range values {
			if !headerName.MatchString(name) || !headerValue.MatchString(value) {
				return nil, fmt.Errorf("the header %.40q holds a line break or another character that HTTP forbids; send such text in the body", name)
			}
			req.Header.Add(name, value)
		}
	}
	if offered := req.Header.Get("Accept-Encoding"); offered != "" {
		req.Header.Set("Accept-Encoding", withoutUnreadable(offered))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	req.Header.Set("Idempotency-Key", cmp.Or(req.Header.Get("Idempotency-Key"), key))
	req.Header.Set("User-Agent", cmp.Or(req.Header.Get("User-Agent"), "docket"))
	return req, nil
}

// redirect decides whether to go on to next, and what next may carry.
func redirect(r *run.Request, next *http.Request, via []*http.Request) error {
	const most = 10
	first, status := via[0], next.Response.StatusCode
	abroad := func(hop *http.Request) bool { return !sameServer(first.URL, hop.URL) }
	left := abroad(next) || slices.ContainsFunc(via, abroad)
	switch {
	case len(via) > most, slices.Contains(r.Expect, status):
		return http.ErrUseLastResponse
	case next.Method != via[len(via)-1].Method && status != http.StatusSeeOther:
		return http.ErrUseLastResponse // the GET would pass for a POST that was never acted on
	case left && (next.ContentLength > 0 || next.Method != http.MethodGet && next.Method != http.MethodHead):
		return http.ErrUseLastResponse
	case left:
		// Any header may be a credential, not only those that net/http knows.
		next.Header = http.Header{"User-Agent": {"docket"}, "Accept": first.Header["Accept"]}
		next.Host = ""
	}
	return nil
}

// sameServer also holds for the step from http to https on the usual ports.
func sameServer(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}

func cause(ctx context.Context, err error) string {
	if ctx.Err() != nil {
		return context.Cause(ctx).Error()
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return query.ReplaceAllString(err.Error(), "?…") // it can quote a Location header
}
