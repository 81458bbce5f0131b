package teamssim

import (
	"net/http"
	"net/http/httptest"
	"time"

	"docket/internal/simnet"
)

// URL is the host that a [Conn] stands for, for Graph and the sign-in alike. No
// name server knows it.
const URL = "https://graph.teams.test"

// Link describes a connection.
type Link struct {
	Label   string            // marks its requests in the log, and keys their faults
	Latency time.Duration     // each way
	Others  http.RoundTripper // gets the requests for other hosts
}

// Conn is one client's way to the simulator: an [http.RoundTripper] without a
// socket. A request arrives even if the client has given up. Nothing sleeps, so
// a synctest bubble may end at any time.
type Conn struct {
	ours   *simnet.Conn
	others http.RoundTripper
}

// Connect returns a new connection. Use it with [URL].
func (s *Sim) Connect(l Link) *Conn {
	receive := func(r *http.Request) (simnet.Exchange, error) { return s.receive(r, l, URL) }
	return &Conn{simnet.Connect(receive, simnet.Link{}), l.Others}
}

// Cut fails every open and later request. Those already on their way still land.
func (c *Conn) Cut() { c.ours.Cut() }

// RoundTrip implements [http.RoundTripper].
func (c *Conn) RoundTrip(r *http.Request) (*http.Response, error) {
	switch {
	case r.URL.Scheme+"://"+r.URL.Host == URL:
		return c.ours.RoundTrip(r)
	case c.others != nil:
		return c.others.RoundTrip(r)
	case r.Body != nil:
		r.Body.Close()
	}
	return nil, simnet.ErrUnreachable
}

// Listen serves Graph and the sign-in on one loopback port. The label marks its
// requests in the log. It does not work in a synctest bubble.
func (s *Sim) Listen(label string) *httptest.Server {
	return httptest.NewServer(simnet.Serve(func(r *http.Request) (simnet.Exchange, error) {
		return s.receive(r, Link{Label: label}, "http://"+r.Host)
	}))
}
