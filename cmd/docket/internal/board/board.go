// Package board serves a page on which to try docket by hand.
//
// ClickUp, Teams and any MCP server are simulated in this process. The daemon is this program,
// started as a child with "serve", and reaches them over HTTP as it would reach
// the real ones. The page never talks to the daemon: it shows what the simulators
// hold, and acts in them as a person would.
//
//	page ⇄ server → world (simulators) ⇄ daemon ← keeper → shelf (playbooks)
//
// The keeper reads the shelf, furnishes the world with what the playbooks name,
// and keeps a daemon running with a config to match. Of a config of the user's it
// takes groups, providers and agents, and never an address or a token of ClickUp or Teams.
package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"docket/daemon/config"
)

// Options say what to serve.
type Options struct {
	Port      int          // on loopback; 0 means any that is free
	Playbooks string       // a folder; empty means that of Config, or else the shipped ones
	Config    string       // the user's docket.yaml; empty means that all is made up
	State     config.State // empty means that of Config, or else the default
}

// Serve serves the board until ctx ends, and then removes all that it created.
func Serve(ctx context.Context, o Options, out io.Writer) (err error) {
	var own *config.Config
	if o.Config != "" {
		if own, err = config.LoadServices(o.Config); err != nil {
			return err
		}
		o.Playbooks = cmp.Or(o.Playbooks, folderOf(own))
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(o.Port)))
	if err != nil {
		return fmt.Errorf("%w: choose another --port, or leave it out", err)
	}
	defer listener.Close()
	root, err := os.MkdirTemp("", "docket-board-")
	if err != nil {
		return fmt.Errorf("the board needs a temporary folder; set TMPDIR to one that is writable: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()

	set, err := setUp(root, o.Playbooks)
	if err != nil {
		return err
	}
	w := newWorld(set)
	defer w.close()
	k := newKeeper(root, set, w, own, o.State)

	ctx, stop := context.WithCancel(ctx)
	kept := make(chan struct{})
	go func() {
		defer close(kept)
		k.run(ctx)
	}()
	defer func() {
		stop()
		<-kept
	}()

	_, port, _ := net.SplitHostPort(listener.Addr().String()) // a TCP address has one
	server := &http.Server{Handler: guard(port, routes(w, k)), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // nobody is left to tell of a failure
	fmt.Fprintf(out, "The board is at http://%s/\nClickUp and Teams are simulated. The daemon and its scripts are real. Press Ctrl-C to stop.\n", listener.Addr())
	if own != nil {
		fmt.Fprintf(out, "The providers and agents in %s are real too, and may cost money.\n", own.Path)
	} else {
		fmt.Fprintf(out, "For commands such as docket compare, its docket.yaml is in this folder. In a second terminal:\n  cd %s\n", root)
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
