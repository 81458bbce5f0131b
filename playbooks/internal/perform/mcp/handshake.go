package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/playbooks/internal/perform/proc"
)

// handshake is one way to open a connection.
type handshake struct {
	version string
	oldHTTP bool // the transport of 2024-11-05, whose replies all come in one stream
}

// Nearly every server answers initialize, whereas an older one may exit on the
// server/discover of the newest protocol, or never answer it. So that comes last.
var (
	usual  = handshake{version: "2025-11-25"}
	oldest = handshake{version: "2024-11-05"}
	newest = handshake{version: "2026-07-28"}

	overStdio = []handshake{usual, oldest, newest}
	overHTTP  = []handshake{usual, {oldest.version, true}, oldest, newest}
)

// silence is how long a handshake goes unanswered before the next one starts
// beside it. It is not given up then, as the server may only be slow to start.
const silence = 7 * time.Second

// connect tries the handshakes, each on a connection of its own, until one succeeds.
// If none does, the first one's error and log are those that count.
func (s *Session) connect(ctx context.Context) error {
	ctx, cancel := withinGreeting(ctx)
	defer cancel()
	type outcome struct {
		first bool
		conn  *conn
		err   error
	}
	var (
		outcomes       = make(chan outcome)
		queue          = slices.Clone(s.handshakes)
		tried          []handshake
		running        int
		winner, failed outcome
	)
	for {
		queue = slices.DeleteFunc(queue, func(h handshake) bool { return slices.Contains(tried, h) })
		if first := tried == nil; first || len(queue) > 0 && ctx.Err() == nil {
			h := queue[0]
			tried, running = append(tried, h), running+1
			go func() {
				c, err := s.greet(ctx, h)
				outcomes <- outcome{first, c, err}
			}()
		}
		if running == 0 {
			break
		}
		select {
		case <-time.After(silence):
		case o := <-outcomes:
			running--
			switch {
			case o.err == nil && winner.conn == nil:
				winner = o
				cancel()
			case o.err == nil:
				o.conn.close()
			case o.first:
				failed, queue = o, worthTrying(o.err, queue)
			}
		}
	}
	if winner.conn != nil {
		s.conn = winner.conn
		return nil
	}
	s.conn = failed.conn
	return fmt.Errorf("cannot connect to the server %s: %s", s.name, reason(failed.err))
}

// worthTrying returns the handshakes that could succeed where one has failed,
// starting with any version that the server has named.
func worthTrying(err error, queue []handshake) []handshake {
	no, turned := errors.AsType[*turnedAway](err)
	_, refused := errors.AsType[*refusal](err)
	_, exited := errors.AsType[*proc.ExitError](err)
	reached := turned || refused || exited || errors.Is(err, errEnded)
	if !reached || turned && no.forAnyRequest() {
		return nil
	}
	var named []handshake
	for _, version := range sdk.SupportedProtocolVersions() {
		if strings.Contains(err.Error(), version) {
			named = append(named, handshake{version: version})
		}
	}
	return append(named, queue...)
}

// greet opens a connection. One that comes with an error is closed, and has a log.
func (s *Session) greet(ctx context.Context, h handshake) (*conn, error) {
	c, err := s.open(h)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, c.kill)()
	waiting, done := c.wire.await(ctx)
	defer done()
	client := sdk.NewClient(&sdk.Implementation{Name: "docket", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{}, MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true},
	})
	c.session, err = client.Connect(waiting, c.transport, &sdk.ClientSessionOptions{ProtocolVersion: h.version})
	if err == nil {
		return c, nil
	}
	defer c.close()
	if r, _ := c.wire.replyTo(initialize); r.refusal != nil {
		c.kill()
		return c, r.refusal
	}
	return c, c.cause(waiting, err)
}
