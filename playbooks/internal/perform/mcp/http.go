package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/playbooks/run"
)

// Dial connects to a server at a URL, with the given transport or its own for nil.
func Dial(ctx context.Context, name string, server run.Server, transport http.RoundTripper) (*Session, error) {
	if transport == nil {
		transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	}
	s := &Session{name: name, handshakes: overHTTP}
	s.open = func(h handshake) (*conn, error) {
		origin, err := url.Parse(server.URL)
		if err != nil {
			return nil, errors.New("its url in docket.yaml cannot be read")
		}
		c := &conn{kill: func() {}} // each request ends with its context
		client := &http.Client{
			Transport:     &remote{transport, origin, server.Headers, &c.wire, h.oldHTTP},
			CheckRedirect: sameRequest,
		}
		c.transport = &sdk.StreamableClientTransport{
			Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true,
		}
		if h.oldHTTP {
			c.transport = &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client}
		}
		return c, nil
	}
	return s, s.connect(ctx)
}

func sameRequest(next *http.Request, via []*http.Request) error {
	if len(via) > 3 || next.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// remote puts a wire between the SDK and a server at a URL.
type remote struct {
	next    http.RoundTripper
	origin  *url.URL
	headers map[string]string
	wire    *wire
	oldHTTP bool
}

func (t *remote) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != t.origin.Scheme || r.URL.Host != t.origin.Host { // the headers and arguments are for one server
		return nil, fmt.Errorf("it points to %s://%s; if you trust that, make it the url", r.URL.Scheme, r.URL.Host)
	}
	r = r.Clone(r.Context())
	for name, value := range t.headers {
		r.Header.Set(name, value)
	}
	request := 0
	if r.GetBody != nil {
		body, _ := r.GetBody() // the SDK sends bytes
		data, _ := io.ReadAll(body)
		request = t.wire.sent(data)
	}
	res, err := t.next.RoundTrip(r)
	switch {
	case err != nil:
		return nil, err
	case res.StatusCode >= 300 && res.StatusCode < 400:
	case request == 0 && r.Method == http.MethodPost: // it needs no answer, and some servers answer with an error
		res.StatusCode = http.StatusAccepted
	case request != 0 && res.StatusCode >= 400:
		t.turnDown(request, res, r.Header.Get("Mcp-Session-Id") != "")
	case request != 0 && !t.oldHTTP, r.Method == http.MethodGet && res.StatusCode == http.StatusOK:
		t.relay(request, res)
	}
	return res, nil
}

// turnedAway is an HTTP response that holds no reply.
type turnedAway struct {
	status    int
	said      string
	forgotten bool // the server no longer knows the session
}

func (e *turnedAway) Error() string {
	text := strings.TrimSuffix(fmt.Sprintf("it answered %d %s: %s", e.status, http.StatusText(e.status), e.said), ": ")
	switch {
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden:
		return text + "; check the server's headers in docket.yaml"
	case e.status < 300:
		return text + ", which is no reply of MCP"
	}
	return text
}

// forAnyRequest reports whether another handshake would fare no better.
func (e *turnedAway) forAnyRequest() bool {
	switch e.status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return true
	}
	return e.status > http.StatusNotImplemented
}

// neverArrived reports whether a request that failed is sure not to have reached a tool.
func neverArrived(err error) bool {
	no, answered := errors.AsType[*turnedAway](err)
	op, failed := errors.AsType[*net.OpError](err)
	return answered && no.status/100 == 4 && no.status != http.StatusRequestTimeout || failed && op.Op == "dial"
}

// turnDown reads an error status. Some servers send one with every error of a tool.
func (t *remote) turnDown(request int, res *http.Response, inSession bool) {
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxMessage))
	_ = res.Body.Close()
	res.Body = http.NoBody
	m, _ := parseMessage(body)
	no := &turnedAway{status: res.StatusCode, said: excerpt(body)}
	refusal := m.refusal()
	if refusal != nil {
		no.said = excerpt([]byte(refusal.text))
	} else if strings.HasPrefix(no.said, "<") {
		no.said = ""
	}
	aboutSession := strings.Contains(strings.ToLower(no.said), "session")
	aboutCall := refusal != nil && m.number() == request && (refusal.outright() || !aboutSession)
	unknown := no.status == http.StatusNotFound || no.status == http.StatusBadRequest && aboutSession
	no.forgotten = inSession && unknown && !aboutCall
	if aboutCall && !no.forAnyRequest() {
		respondWith(res, io.NopCloser(bytes.NewReader(event(t.wire.heard(m)))))
		return
	}
	t.wire.fail(request, no)
}

func respondWith(res *http.Response, events io.ReadCloser) {
	res.StatusCode, res.Body, res.ContentLength = http.StatusOK, events, -1
	res.Header.Set("Content-Type", "text/event-stream")
}

func event(data []byte) []byte { return fmt.Appendf(nil, "data: %s\n\n", data) }

// relay turns a response of any type into a stream of the SDK's share of it.
// The request is 0 for a stream that a GET has opened.
func (t *remote) relay(request int, res *http.Response) {
	body, status := res.Body, res.StatusCode
	streams := strings.HasPrefix(strings.ToLower(res.Header.Get("Content-Type")), "text/event-stream")
	fromWire, toSDK := io.Pipe()
	respondWith(res, bothClosed{fromWire, body})
	go func() {
		var other prefix
		var resumable bool
		var err error
		if streams {
			resumable, err = t.events(body, &other, toSDK)
		} else {
			err = t.wire.scan(body, &other, func(m []byte) { _, _ = toSDK.Write(event(m)) })
		}
		switch {
		case errors.Is(err, errTooLarge):
			t.wire.fail(current, err)
		case request == 0, resumable:
		case err != nil || streams && len(other) == 0:
			t.wire.fail(request, fmt.Errorf("it hung up before its reply: %w", cmp.Or(err, io.EOF)))
		default:
			t.wire.fail(request, &turnedAway{status: status, said: excerpt(other)})
		}
		_ = toSDK.Close()
	}()
}

// events copies a stream of events, with the data of each put through the wire. It
// reports whether an event had an id, from which the SDK can take the stream up again.
func (t *remote) events(body io.Reader, other, toSDK io.Writer) (resumable bool, err error) {
	var name string
	var data []byte
	dispatch := func() {
		if name == "endpoint" {
			_, _ = fmt.Fprintf(toSDK, "event: endpoint\n%s", event(bytes.TrimSpace(data)))
		} else if len(data) > 0 {
			_ = t.wire.scan(bytes.NewReader(data), other, func(m []byte) { _, _ = toSDK.Write(event(m)) })
		}
		name, data = "", data[:0]
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() && len(data) < maxMessage {
		field, value, _ := strings.Cut(lines.Text(), ":")
		switch value = strings.TrimPrefix(value, " "); {
		case lines.Text() == "":
			dispatch()
		case field == "event":
			name = value
		case field == "data":
			data = append(append(data, value...), '\n')
		case (field == "id" || field == "retry") && !t.oldHTTP:
			resumable = resumable || field == "id" && value != ""
			_, _ = fmt.Fprintf(toSDK, "%s\n\n", lines.Text())
		}
	}
	if len(data) >= maxMessage || errors.Is(lines.Err(), bufio.ErrTooLong) {
		return false, errTooLarge
	}
	if lines.Err() == nil {
		dispatch()
	}
	return resumable, lines.Err()
}

// prefix keeps the start of what is written to it.
type prefix []byte

func (s *prefix) Write(data []byte) (int, error) {
	*s = append(*s, data[:min(len(data), 2000-len(*s))]...)
	return len(data), nil
}

type bothClosed struct {
	io.ReadCloser
	other io.Closer
}

func (b bothClosed) Close() error { return errors.Join(b.ReadCloser.Close(), b.other.Close()) }
