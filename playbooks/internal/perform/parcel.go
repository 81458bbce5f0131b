package perform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"

	"docket/playbooks/internal/archive"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/internal/perform/workspace"
	"docket/playbooks/run"
)

// parcel is an effect with all that another docket needs to perform it. That one
// applies the time limits and watches the agent, so they hold while this one is down.
type parcel struct {
	Effect    run.Effect
	Coders    map[string]run.Coder
	Committer run.Committer `json:",omitzero"`
	Workspace *workspace.Snapshot
	Files     []byte `json:",omitempty"` // an archive of those that it reads
}

// receipt is what came of a parcel. An upgrade can come between the two, so its
// fields keep their meaning.
type receipt struct {
	Outcome   run.Outcome         `json:"outcome"`
	Output    []byte              `json:"output,omitempty"`
	Error     string              `json:"error,omitempty"`
	Log       string              `json:"log,omitempty"`
	Used      run.Usage           `json:"used,omitzero"`
	Workspace *workspace.Snapshot `json:"workspace,omitempty"`

	Files     []byte         `json:"files,omitempty"`   // an archive
	Printed   []byte         `json:"printed,omitempty"` // another, with the whole log
	LogCut    bool           `json:"logCut,omitempty"`  // there was no room for that
	FileFault *run.FileFault `json:"fileFault,omitempty"`
}

// setting returns where and with what an effect's program runs. e gets a copy of
// its own, which the caller may change.
func setting(e *run.Effect) *run.Script {
	if e.Agent != nil {
		e.Agent = new(*e.Agent)
		return &e.Agent.Script
	}
	e.Script = new(*e.Script)
	return e.Script
}

func (l *Local) sends(e run.Effect) bool { return l.remote != nil && e.Runner() != "" }

// send has e performed elsewhere, and leaves the run's checkout as if it had been here.
func (l *Local) send(ctx context.Context, e run.Effect) run.Result {
	var unpacked error
	result := l.remote.Send(ctx, e, func() (data []byte, _ error) {
		data, unpacked = l.pack(ctx, e)
		return data, unpacked
	})
	if unpacked != nil {
		result = workspaceFailure(unpacked)
	} else if result.Outcome == run.Done {
		result = l.receive(ctx, e, result.Output)
	}
	if result.Key = e.Key; ctx.Err() != nil && result.Outcome != run.Done {
		return stopped(result)
	}
	return result
}

func (l *Local) pack(ctx context.Context, e run.Effect) ([]byte, error) {
	files, err := packFiles(e)
	if err != nil {
		return nil, err
	}
	p := parcel{Effect: e, Committer: l.means.Services.Committer, Files: files}
	s := setting(&p.Effect)
	s.Runner, s.Folder.Dir = "", ""
	if a := e.Agent; a != nil {
		c, err := grant.Coder(l.means.Services, a.Agent, a.Class)
		if err != nil {
			return nil, err
		}
		p.Coders = map[string]run.Coder{a.Agent: c}
	}
	if s.Workspace != nil {
		w := *s.Workspace
		c, place, err := l.checkout(e.Run)
		if err != nil {
			return nil, err
		}
		if _, err := c.Enter(ctx, place, w, e.Key, s.ReadOnly); err != nil {
			return nil, err
		}
		snap, err := c.Export(ctx, place, w, true)
		if err != nil {
			return nil, err
		}
		w.Token, w.After = "", e.Key
		s.Workspace, p.Workspace = &w, &snap
	}
	return json.Marshal(p)
}

func (l *Local) receive(ctx context.Context, e run.Effect, data []byte) run.Result {
	r := receipt{Outcome: run.Uncertain} // unless it names another
	if err := json.Unmarshal(data, &r); err != nil {
		return run.Result{Outcome: run.Uncertain, Error: "its result cannot be read: " + err.Error()}
	}
	result := run.Result{Outcome: r.Outcome, Output: r.Output, Error: r.Error, Log: r.Log, Used: r.Used}
	if err := r.handOver(e, &result); err != nil {
		return run.Result{Outcome: run.Uncertain, Error: "it ran, but its files cannot be read: " + err.Error()}
	}
	if s := setting(&e); r.Workspace != nil && s.Workspace != nil && !s.ReadOnly {
		w := *s.Workspace
		w.After = cmp.Or(w.After, e.Key)
		c, place, err := l.checkout(e.Run)
		if err == nil {
			err = c.Import(ctx, place, w, *r.Workspace)
		}
		if err != nil && result.Outcome == run.Done {
			result.Outcome, result.Error = run.Uncertain, "it ran, but its changes did not reach the workspace: "+err.Error()
		}
	}
	return result
}

// Visit is what a parcel finds on the machine that it was sent to.
type Visit struct {
	Environ []string // what programs inherit, as from [os.Environ]
	Hide    []string
	Tell    func(run.Activity)
	Print   io.Writer // if set, gets the log as it is printed
	Limit   int       // the most bytes of changes, files and log that can go back
}

// Unpack performs the effect in a parcel, and returns the receipt. After an error,
// it has not started.
func Unpack(ctx context.Context, data []byte, v Visit) ([]byte, error) {
	var p parcel
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // one of them could be a limit
	if err := decoder.Decode(&p); err != nil || p.Effect.Script == nil && p.Effect.Agent == nil {
		return nil, errors.New("the step comes from another version of docket; give the image the same version as the daemon")
	}
	l, err := New(Options{Hide: v.Hide, Services: run.Services{Coders: p.Coders, Committer: p.Committer}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = l.Close() }()

	e := p.Effect
	s := setting(&e)
	e.Tell, s.Env = v.Tell, inherit(v.Environ, s.Env)
	var log archive.Log
	defer log.Close()
	e.Print = io.MultiWriter(&log, cmp.Or(v.Print, io.Discard))
	if err := unpackFiles(&e, p.Files); err != nil {
		return nil, err
	}
	if s.Folder.Dir, err = os.MkdirTemp("", "playbook"); err != nil { // only pinned files have come along
		return nil, err
	}
	defer func() { _ = scratch.Remove(s.Folder.Dir) }()
	c, place, err := l.checkout(e.Run)
	if err == nil && p.Workspace != nil {
		err = c.Seed(ctx, place, *s.Workspace, *p.Workspace)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lay out the workspace: %w", err)
	}

	perform := l.Do
	if e.Probe {
		perform = l.Probe
	}
	result := perform(ctx, e)
	r := receipt{Outcome: result.Outcome, Output: result.Output, Error: result.Error, Log: result.Log, Used: result.Used}
	if (r.Outcome == run.Done || r.Outcome == run.Errored) && p.Workspace != nil && !s.ReadOnly {
		snap, err := c.Export(ctx, place, *s.Workspace, false)
		if r.Outcome == run.Done {
			r.enclose(ctx, snap, err, v.Limit)
		} else if err == nil && len(snap.Pack) <= v.Limit/2 { // Its files and its log need room too.
			r.Workspace = &snap
		}
	}
	if r.Workspace != nil {
		v.Limit -= len(r.Workspace.Pack)
	}
	r.encloseFiles(e, result, &log, v.Limit)
	return json.Marshal(r)
}

// enclose adds what a step has changed, or says why that cannot go back.
func (r *receipt) enclose(ctx context.Context, snap workspace.Snapshot, err error, limit int) {
	switch {
	case ctx.Err() != nil:
		r.Outcome, r.Error = run.Uncertain, "it was stopped before it had handed over its changes"
	case err != nil:
		r.Outcome, r.Error = run.Errored, err.Error()
	case len(snap.Pack) > limit:
		r.Outcome = run.Errored
		r.Error = fmt.Sprintf("it ran to its end, but its changes are over the %d MiB that a runner can send back; list what is generated in .gitignore", limit>>20)
	default:
		r.Workspace = &snap
	}
}

// inherit lays a step's variables over those of an image, which its tools may need.
func inherit(environ []string, own map[string]string) map[string]string {
	env := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if name != "" && name != "HOME" && name != "TMPDIR" && name != "PWD" && !strings.HasPrefix(name, "DOCKET_") {
			env[name] = value
		}
	}
	maps.Copy(env, own)
	return env
}
