// Package compare holds what a playbook would do to tickets against what people have done.
//
// A sample is one ticket as it is now, with the changes that a shadow run would have made to
// it. That run is found on the ticket, or else made here: on the ticket in memory, without
// all that the playbook can set. Each field that the playbook sets then gets a verdict for
// each sample, and the [Report] counts those.
package compare

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"docket/clickup"
	"docket/cmd/docket/internal/spend"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

// Options says what to compare, and with which means. All of its fields are needed.
type Options struct {
	Playbook *playbooks.Playbook
	Last     int  // how many tickets
	Fresh    bool // shadow runs are passed over
	Cases    bool // the report is to have test cases

	Daemon daemon.Options
	Local  *playbooks.Local
	Guard  *spend.Guard

	Say      func(line string)
	Progress func(what string, done, of int)
}

// comparison is one that is under way.
type comparison struct {
	Options
	config *config.Config
	reader *daemon.Reader
	redact func(string) string

	possible []run.Change // all that the playbook can do to a ticket
	samples  []sample
	planned  int            // how many runs it has announced
	shadow   bool           // they are runs that were found on the tickets
	leftOut  map[string]int // how many tickets, by the reason
}

// sample is a ticket, and what a run would have done to it.
type sample struct {
	task   clickup.Task
	ticket run.Ticket   // as it is now
	given  memory.Given // as a run here finds it
	until  time.Time    // from when on nothing is shown to that

	version string
	changes []run.Change
	failed  bool
	calls   bool   // it has stopped to call a person
	why     string // it has failed, or what it has first left out

	simulated bool // no real model has answered it
}

// Run compares. After an error, and when ctx ends, the report has what was found until then.
func Run(ctx context.Context, o Options) (*Report, error) {
	cfg := o.Daemon.Config
	c := &comparison{
		Options: o, config: cfg, redact: playbooks.NewRedactor(cfg.Sensitive()...).String,
		possible: o.Playbook.Changes(), leftOut: map[string]int{},
	}
	if len(c.possible) == 0 {
		return nil, fmt.Errorf("%s has no ticket step that changes its own ticket, so there is nothing to compare; "+
			"give it one, such as ticket: { tag: … }", o.Playbook.Ref().Name)
	}
	var err error
	if c.reader, err = daemon.NewReader(ctx, o.Daemon); err != nil {
		return nil, err
	}
	if !o.Fresh {
		err = c.findShadowRuns(ctx)
	}
	if err == nil && !c.shadow {
		err = c.runOnClosed(ctx)
	}
	stopped := ""
	switch {
	case ctx.Err() != nil:
		stopped = "it was interrupted"
	case errors.Is(err, spend.ErrReached):
		stopped, err = err.Error(), nil
	case err != nil && len(c.samples) == 0:
		return nil, err
	case err != nil:
		stopped = err.Error()
	}
	return c.report(stopped), err
}

// newSample returns one that has no run yet. No secret stays in its ticket.
func (c *comparison) newSample(t clickup.Task) sample {
	t.Name, t.Description, t.Markdown = c.redact(t.Name), c.redact(t.Description), c.redact(t.Markdown)
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		var text string
		if json.Unmarshal(f.Value, &text) == nil && c.redact(text) != text {
			t.Fields[i].Value, _ = json.Marshal(c.redact(text)) // Text always encodes.
		}
	}
	return sample{task: t, ticket: c.reader.Ticket(t)}
}

// take notes what an ended shadow run would have done.
func (s *sample) take(r run.Run) {
	s.version, s.failed = r.Playbook.Version, r.State != run.Succeeded
	for _, step := range r.Steps {
		var changes []run.Change
		_ = json.Unmarshal(step.Would, &changes) // Most steps have none.
		s.changes = append(s.changes, changes...)
		s.calls = s.calls || step.Trouble != nil && step.Trouble.State == run.Escalated
		s.simulated = s.simulated || step.Simulated
		if step.Described && step.Note != "" && len(changes) == 0 && s.why == "" {
			s.why = r.Name(step.Path) + " " + step.Note
		}
	}
	if h := r.Halt; s.failed && h != nil {
		s.why = r.Name(h.Step) + ": " + h.Reason
	}
}

// sets reports whether the playbook can change a part of a ticket.
func (c *comparison) sets(parts ...run.Part) bool {
	return slices.ContainsFunc(c.possible, func(p run.Change) bool { return slices.Contains(parts, p.Part) })
}

// textOf returns the value of a change that is a name or a text.
func textOf(c run.Change) (text string) {
	_ = json.Unmarshal(c.Value, &text) // Any other is empty.
	return text
}
