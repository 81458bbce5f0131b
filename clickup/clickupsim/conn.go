package clickupsim

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"time"

	"docket/internal/simnet"
)

// The hosts that a [Conn] stands for. No name server knows them.
const (
	URL      = "https://api.clickup.test"
	filesURL = "https://files.clickup.test"
)

// Link describes a connection.
type Link struct {
	Label   string        // marks its requests in the log, and keys their faults
	Latency time.Duration // each way
	Jitter  time.Duration // up to this much more each way, so requests can overtake each other

	CutBefore int    // cut it in place of sending its request with this number, from 1
	CutAfter  int    // cut it when its request with this number has been served, before the reply
	OnCut     func() // called on each cut, before any request fails of it; it must not wait for one
}

// Conn is one client's way to the simulator: an [http.RoundTripper] without a socket,
// which works in a synctest bubble. Cut fails its open and later requests, though those
// on their way still land, until Restore. Down and Sent say how it stands.
type Conn = simnet.Conn

// Connect returns a new connection. Use it with [URL].
func (s *Sim) Connect(l Link) *Conn {
	log := func(down bool) {
		kind := cmp.Or(when(down, Cut), Restored)
		s.locked(func() { s.record(actor{}, Change{Kind: kind, Conn: l.Label}) })
	}
	receive := func(r *http.Request) (simnet.Exchange, error) { return s.receive(r, l, filesURL) }
	return simnet.Connect(receive, simnet.Link{CutBefore: l.CutBefore, CutAfter: l.CutAfter, Log: log, OnCut: l.OnCut})
}

// ServeHTTP serves the API, and attachments under /files on the same host. Its
// requests have the label "http".
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler("http", "")(w, r) }

func (s *Sim) handler(label, filesURL string) http.HandlerFunc {
	return simnet.Serve(func(r *http.Request) (simnet.Exchange, error) {
		return s.receive(r, Link{Label: label}, cmp.Or(filesURL, "http://"+r.Host))
	})
}

// Server is a simulator on loopback. Over a real socket, [Request.Told] is what
// was written to it, which a client that died just then has not read.
type Server struct {
	URL        string
	api, files *httptest.Server
}

// Listen serves the API on one loopback port and attachments on another. The
// label marks their requests in the log. It does not work in a synctest bubble.
func (s *Sim) Listen(label string) *Server {
	files := httptest.NewServer(s.handler(label, ""))
	api := httptest.NewServer(s.handler(label, files.URL))
	return &Server{URL: api.URL, api: api, files: files}
}

// Close breaks the server's connections and stops it.
func (s *Server) Close() {
	for _, server := range []*httptest.Server{s.api, s.files} {
		server.CloseClientConnections()
		server.Close()
	}
}
