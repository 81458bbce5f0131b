package mcp

import (
	"cmp"
	"context"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/internal/lazy"
	"docket/playbooks/internal/perform/proc"
)

// conn is one connection to a server.
type conn struct {
	wire      wire
	transport sdk.Transport
	session   *sdk.ClientSession // set by a handshake that succeeds
	kill      func()

	// Of the server's process, if it has one:
	stop   func() error // lets it end, and says how it did
	ended  chan struct{}
	output proc.Output
}

// A request sends something with the SDK, and waits.
type request func(context.Context, *sdk.ClientSession) error

// ask makes a request, and returns the server's own reply, whatever the SDK makes
// of it. After an error the connection is of no more use.
func (c *conn) ask(ctx context.Context, method string, send request) (reply, error) {
	defer context.AfterFunc(ctx, c.kill)()
	waiting, done := c.wire.await(ctx)
	defer done()
	err := send(waiting, c.session)
	r, replied := c.wire.replyTo(method)
	if replied || err == nil {
		return r, nil
	}
	return r, c.cause(waiting, err)
}

// cause ends a connection that has failed, and returns the most telling reason.
func (c *conn) cause(ctx context.Context, err error) error {
	interrupted := context.Cause(ctx)
	if interrupted != nil {
		c.kill()
	}
	if c.stop == nil {
		return cmp.Or(interrupted, err)
	}
	exit := c.stop()
	if exit == nil {
		exit = errEnded
	} else if errors.Is(exit, context.Canceled) {
		exit = nil
	}
	return cmp.Or(interrupted, exit, err)
}

var errEnded = errors.New("it ended without an answer")

func (c *conn) close() {
	if c.stop != nil {
		_ = c.stop()
	}
	if c.session != nil {
		_ = c.session.Close()
	}
	c.kill()
}

var pathOfURL = lazy.Regexp(`(https?://[^/\s"?]+)[^\s"]+`)

// reason words an error for people. A URL's path is left out, since that can be a secret.
func reason(err error) string { return pathOfURL.ReplaceAllString(err.Error(), "$1") }
