package mcp

import (
	"context"
	"io"
	"os"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"docket/playbooks/internal/perform/proc"
)

// parting is how long a server has to end by itself once its stdin is closed.
const parting = 2 * time.Second

// Start runs a server and connects to it. It returns a session also with an error,
// and closing that calls tidy. A context that ends during a request kills the server.
func Start(ctx context.Context, name string, p proc.Program, tidy func()) (*Session, error) {
	s := &Session{name: name, handshakes: overStdio, tidy: tidy}
	s.open = func(handshake) (*conn, error) { return spawn(p) }
	return s, s.connect(ctx)
}

func spawn(p proc.Program) (*conn, error) {
	theirIn, ourOut, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return overStreams(ourOut, func(ctx context.Context, stdout, stderr io.Writer) error {
		defer theirIn.Close()
		return proc.Run(ctx, p, proc.Streams{Pipe: theirIn, Stdout: stdout, Stderr: stderr})
	}), nil
}

// overStreams returns a connection to the server that serve runs, which reads stdin.
func overStreams(stdin io.WriteCloser, serve func(ctx context.Context, stdout, stderr io.Writer) error) *conn {
	running, kill := context.WithCancel(context.Background())
	c := &conn{kill: kill, ended: make(chan struct{})}
	log := c.output.Streams(nil)
	printed, stdout := io.Pipe()
	fromWire, toSDK := io.Pipe()
	c.transport = &sdk.IOTransport{Reader: fromWire, Writer: watched{stdin, &c.wire}}

	var exit error
	go func() {
		exit = serve(running, stdout, log.Stderr)
		_ = stdout.Close()
	}()
	go func() {
		defer close(c.ended)
		pass := func(m []byte) { _, _ = toSDK.Write(append(m, '\n')) } // it fails once the SDK has hung up
		if c.wire.scan(printed, log.Stdout, pass) != nil {
			kill()
		}
		_, _ = io.Copy(io.Discard, printed)
		_ = toSDK.Close()
	}()
	c.stop = func() error {
		_, _ = stdin.Close(), fromWire.Close()
		defer time.AfterFunc(parting, kill).Stop()
		<-c.ended
		return exit
	}
	return c
}

// watched tells a wire of each message that is written.
type watched struct {
	io.WriteCloser
	wire *wire
}

func (w watched) Write(data []byte) (int, error) {
	w.wire.sent(data)
	return w.WriteCloser.Write(data)
}
