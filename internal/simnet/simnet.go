// Package simnet is the unreliable network between a client and a simulator.
//
// A simulator receives a request and returns an [Exchange]. This package carries
// that: in memory over a [Conn], which can be slow and can be cut, or over a socket
// with [Serve]. [Fate] decides from a seed which requests suffer a fault. It knows
// no API, so what a fault looks like on the wire is up to the simulator.
package simnet

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"docket/internal/retry"
)

// Response is what goes back. Without a Status, the connection breaks.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	Delay  time.Duration // until it leaves the server
}

// Reply returns a response with a body of that type.
func Reply(status int, contentType string, body []byte) Response {
	return Response{Status: status, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

// Exchange is a request that a simulator has logged as sent.
type Exchange struct {
	Handle func() Response  // is called when the request arrives
	Now    func() time.Time // the server's clock, for the Date header
	Told   func(status int) // if set, is called when the client gets a response

	There, Back time.Duration // how long each way takes over a [Conn]
}

// Receiver is a simulator's way in. It reads the request's body.
type Receiver func(*http.Request) (Exchange, error)

// leave dates a response as it leaves the server.
func (x Exchange) leave(r Response) {
	if r.Status != 0 {
		r.Header.Set("Date", x.Now().Format(http.TimeFormat))
	}
}

func (x Exchange) tell(r Response) {
	if x.Told != nil && r.Status != 0 {
		x.Told(r.Status)
	}
}

// Serve returns a handler that carries requests over a socket.
func Serve(receive Receiver) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x, err := receive(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		resp := x.Handle()
		if retry.Sleep(r.Context(), resp.Delay) != nil {
			return
		}
		if resp.Status == 0 {
			panic(http.ErrAbortHandler) // how a handler breaks its connection
		}
		x.leave(resp)
		x.tell(resp)
		maps.Copy(w.Header(), resp.Header)
		w.WriteHeader(resp.Status)
		_, _ = w.Write(resp.Body) // a client that has gone is no concern of the server's
	}
}

// Match reports whether a request, written as "GET /escaped/path", fits a pattern
// such as "GET /task/{id}". If so, params holds the values of the pattern's names.
func Match(pattern, request string, params map[string]string) bool {
	clear(params)
	more := true
	for want := range strings.SplitSeq(pattern, "/") {
		var got string
		got, request, more = strings.Cut(request, "/")
		if want == got {
			continue
		}
		value, err := url.PathUnescape(got)
		if want[0] != '{' || value == "" || err != nil {
			return false
		}
		params[want[1:len(want)-1]] = value
	}
	return !more
}
