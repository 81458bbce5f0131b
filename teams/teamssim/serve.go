package teamssim

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"time"

	"docket/internal/simnet"
)

// Request is an entry in the log.
type Request struct {
	At     time.Time // when it was sent
	Conn   string    // the label of its connection
	Op     Op        // empty if there is no such endpoint
	In     Conversation
	User   string // whose token it had
	Method string
	Path   string
	Query  string
	Body   string
	Fault  Fault
	Status int // 0 if it was never handled
}

// Requests returns the log, oldest first.
func (s *Sim) Requests() []Request {
	var all []Request
	s.locked(func() {
		for _, r := range s.requests {
			all = append(all, *r)
		}
	})
	return all
}

// exchange is a request on its way through the simulator. Its Request is the
// log's, and is guarded by the Sim's lock.
type exchange struct {
	*Request
	base     string // scheme and host
	header   http.Header
	query    url.Values
	params   map[string]string
	endpoint endpoint
	in       *conversation
	dice     *rand.Rand
}

type response = simnet.Response

func jsonResponse(status int, o object) response {
	return simnet.Reply(status, "application/json", []byte(embedded(o)))
}

// receive reads a request and logs it.
func (s *Sim) receive(r *http.Request, l Link, base string) (simnet.Exchange, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, cmp.Or[io.ReadCloser](r.Body, http.NoBody), 4<<20))
	if err != nil {
		return simnet.Exchange{}, err
	}
	x := &exchange{
		Request: &Request{At: s.Now(), Conn: l.Label, Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery},
		base:    base, header: r.Header.Clone(), query: r.URL.Query(), params: map[string]string{},
	}
	x.Body = string(body)
	line := r.Method + " " + r.URL.EscapedPath()
	fits := func(e endpoint) bool { return simnet.Match(e.pattern, line, x.params) }
	if i := slices.IndexFunc(endpoints, fits); i >= 0 {
		x.endpoint, x.Op, x.In = endpoints[i], endpoints[i].op, Conversation{x.params["team"], x.params["id"]}
	} else if simnet.Match(r.Method+" /{tenant}/oauth2/v2.0/{step}", line, x.params) {
		x.Op = OpSignIn
	}
	s.locked(func() {
		x.dice = s.fate.DiceFor(l.Label, r)
		if !s.noLog {
			s.requests = append(s.requests, x.Request)
		}
	})
	handle := func() response { return s.serve(x) }
	return simnet.Exchange{Handle: handle, Now: s.Now, There: l.Latency, Back: l.Latency}, nil
}

// serve lets a request suffer its fault, if it has one, and handles what is left of it.
func (s *Sim) serve(x *exchange) response {
	s.mu.Lock()
	choose, request := s.faults.Choose, *x.Request
	s.mu.Unlock()
	var chosen Fault
	if choose != nil {
		chosen = choose(request)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if x.Fault = chosen; chosen == "" {
		x.Fault = s.faultFor(x)
	}
	switch x.Fault {
	case LostRequest:
	case LostReply:
		s.handle(x)
	case LateWrite:
		time.AfterFunc(time.Duration(x.dice.Int64N(int64(LateBy))), func() { s.locked(func() { s.handle(x) }) })
	case ServerError:
		return simnet.Reply(http.StatusServiceUnavailable, "text/html", []byte("<h1>Service Unavailable</h1>"))
	default:
		return s.handle(x)
	}
	return response{}
}

// handle is Microsoft at work.
func (s *Sim) handle(x *exchange) response {
	var r response
	if x.Op == OpSignIn {
		r = s.signIn(x)
	} else {
		r = s.graph(x)
	}
	x.Status = r.Status
	return r
}

func (s *Sim) graph(x *exchange) response {
	var (
		value object
		err   error = badRequest("Resource not found for the segment.")
	)
	if x.Op != "" {
		err = s.admit(x)
	}
	if err == nil && x.Method != http.MethodGet && !json.Valid([]byte(x.Body)) {
		err = badRequest("Unable to read JSON request payload.")
	}
	if err == nil {
		value, err = x.endpoint.handle(s, x)
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		r := jsonResponse(refused.status, object{"error": object{"code": refused.code, "message": refused.message}})
		if refused == errThrottled && !s.switches.NoRetryAfter {
			r.Header.Set("Retry-After", "0.75")
		}
		return r
	}
	switch x.Op {
	case OpEdit:
		return response{Status: http.StatusNoContent, Header: http.Header{}}
	case OpPost:
		return jsonResponse(http.StatusCreated, value)
	}
	return jsonResponse(http.StatusOK, value)
}
