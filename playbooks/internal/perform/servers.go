package perform

import (
	"context"
	"fmt"
	"os"

	"docket/playbooks/internal/perform/mcp"
	"docket/playbooks/internal/perform/modelloop"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/run"
)

func (l driver) Model(ctx context.Context, e run.Effect) run.Result {
	return l.meansFor(e).Model(ctx, e)
}

func (l driver) Tool(ctx context.Context, e run.Effect) run.Result {
	return l.meansFor(e).Tool(ctx, e)
}

// CheckProvider returns the models that a provider of the config offers. No model
// is called. A simulated provider lists none.
func (l *Local) CheckProvider(ctx context.Context, name string) (models []string, _ error) {
	return l.means.CheckProvider(ctx, name)
}

// CheckServer returns the tools that a server of the config offers, and calls none.
// It is an error if the config names a tool that is not among them.
func (l *Local) CheckServer(ctx context.Context, name string) (tools []string, _ error) {
	return l.meansFor(run.Effect{Run: "check"}).CheckServer(ctx, name)
}

// meansFor returns the means of one effect.
func (l *Local) meansFor(e run.Effect) modelloop.Means {
	means := l.means
	means.Connect = func(ctx context.Context, name string, s run.Server) (*mcp.Session, error) {
		if s.URL != "" {
			return mcp.Dial(ctx, name, s, l.transport)
		}
		return l.startServer(ctx, e, name, s)
	}
	return means
}

// startServer confines a server like a script that may write.
func (l *Local) startServer(ctx context.Context, e run.Effect, name string, s run.Server) (session *mcp.Session, _ error) {
	runDir, policy, err := l.confine(e.Run)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp(runDir, "")
	if err != nil {
		return nil, err
	}
	tidy := func() { _ = scratch.Remove(root) }
	defer func() {
		if session == nil {
			tidy()
		}
	}()
	r, err := furnish(root, run.Folder{Dir: s.Dir})
	if err != nil {
		return nil, err
	}
	e.Key, e.Script = "", &run.Script{Argv: s.Command, Env: s.Env} // it can outlast the effect, so each call brings its own key
	p, err := program(e, r)
	if err != nil {
		return nil, fmt.Errorf("cannot start the server %s: %w", name, err)
	}
	p.Sandbox = policy
	p.Sandbox.Writable = []string{root}
	return mcp.Start(ctx, name, p, tidy)
}
