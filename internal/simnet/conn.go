package simnet

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

// ErrUnreachable is how a request fails over a connection that is cut.
var ErrUnreachable = errors.New("network is unreachable")

var errBroken = errors.New("connection reset by peer")

// Link says when a connection is cut, and who hears of it. Every field is optional.
type Link struct {
	CutBefore int // in place of sending the request with this number, from 1
	CutAfter  int // when the request with this number has been served, before the reply

	Log   func(down bool) // is called under the connection's lock, as it is cut or restored
	OnCut func()          // is called before any request fails of a cut; it must not wait for one
}

// Conn is one client's way to a simulator: an [http.RoundTripper] without a
// socket. Each request is served on a goroutine of its own, and arrives even if
// the client has given up. Nothing sleeps, so a synctest bubble may end at any time.
type Conn struct {
	receive Receiver
	link    Link

	mu   sync.Mutex
	sent int
	down bool
	cut  chan struct{} // closed once OnCut has returned
}

// Connect returns a new connection.
func Connect(receive Receiver, l Link) *Conn {
	return &Conn{receive: receive, link: l, cut: make(chan struct{})}
}

// Sent returns how many requests have gone through the connection.
func (c *Conn) Sent() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sent
}

// Down reports whether the connection is cut.
func (c *Conn) Down() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.down
}

// Cut fails every open and later request. Those already on their way still land.
func (c *Conn) Cut() { c.cutIf(func() bool { return true }) }

func (c *Conn) cutIf(due func() bool) {
	c.mu.Lock()
	cut, now := c.cut, !c.down && due()
	if now {
		c.setDown(true)
	}
	c.mu.Unlock()
	if !now {
		return
	}
	if c.link.OnCut != nil {
		c.link.OnCut()
	}
	close(cut)
}

// Restore lets requests through again.
func (c *Conn) Restore() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down {
		c.setDown(false)
		c.cut = make(chan struct{})
	}
}

func (c *Conn) setDown(down bool) {
	c.down = down
	if c.link.Log != nil {
		c.link.Log(down)
	}
}

// RoundTrip implements [http.RoundTripper].
func (c *Conn) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	x, number, cut, err := c.send(r)
	if errors.Is(err, ErrUnreachable) {
		c.cutIf(c.takeCutBefore)
		<-cut
	}
	if err != nil {
		return nil, err
	}

	replies := make(chan Response, 1)
	after(x.There, func() {
		resp := x.Handle()
		c.cutIf(func() bool { return number == c.link.CutAfter })
		after(resp.Delay, func() {
			x.leave(resp)
			after(x.Back, func() { replies <- resp })
		})
	})
	select {
	case resp := <-replies:
		return c.deliver(r, x, resp, cut)
	case <-cut:
		return nil, ErrUnreachable
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// send logs a request as sent, unless the connection is cut or must be now.
func (c *Conn) send(r *http.Request) (x Exchange, number int, cut chan struct{}, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.down || c.sent+1 == c.link.CutBefore {
		return x, 0, c.cut, ErrUnreachable
	}
	c.sent++
	x, err = c.receive(r)
	return x, c.sent, c.cut, err
}

// takeCutBefore reports, once, that the next request is the one to cut before.
func (c *Conn) takeCutBefore() bool {
	due := c.sent+1 == c.link.CutBefore
	if due {
		c.link.CutBefore = 0
	}
	return due
}

// deliver hands over a response, unless the connection was cut since its request left.
func (c *Conn) deliver(r *http.Request, x Exchange, resp Response, cut chan struct{}) (*http.Response, error) {
	c.mu.Lock()
	intact := !c.down && c.cut == cut
	if intact {
		x.tell(resp)
	}
	c.mu.Unlock()
	switch {
	case !intact:
		<-cut
		return nil, ErrUnreachable
	case resp.Status == 0:
		return nil, errBroken
	}
	return &http.Response{
		StatusCode: resp.Status, Status: http.StatusText(resp.Status),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: resp.Header, Body: io.NopCloser(bytes.NewReader(resp.Body)),
		ContentLength: int64(len(resp.Body)), Request: r,
	}, nil
}

// after calls f on another goroutine when d has passed.
func after(d time.Duration, f func()) {
	if d > 0 {
		time.AfterFunc(d, f)
	} else {
		go f()
	}
}
