// Package replay plays past runs again, on the ticket in memory.
//
// A run's last record says where it has ended, and not how it came there. So the record is
// first read as a script: for each step, its attempts with their outputs and people's answers.
// A player then drives a test case from that script. Whenever the run comes to rest, it looks
// up what people did at that step.
//
// The script is first played against the run's own version, which must go as the record says.
// Where the record is silent, guesses are tried until it does. Written down, that play is
// what [Record] returns. [Replay] plays the same script against another version and compares
// the two plays, so what the record lacks is the same on both sides.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// Past is a run as its ticket holds it.
type Past struct {
	Run    run.Run
	Ticket run.Ticket // as it is now

	// Read returns the content of a step's file. If it is nil or fails, a stand-in is used.
	Read func(context.Context, run.FileRef) ([]byte, error)
}

// Options is what playing a past run needs from outside.
type Options struct {
	cases.Options
	Prefixes []string            // with which people type control words
	Redact   func(string) string // hides secrets; nil hides nothing

	Live    []string          // for a replay: the steps to execute, by id or path,
	Secrets map[string]string // and their secrets

	People []run.Person // for a recording: more whose names are to be replaced
}

// Result is how a past run would go with another version.
type Result struct {
	Differences []Difference

	// AsNow says that a value of the ticket was read which the run has not stored.
	AsNow bool
	// Doubt says why a difference may have been missed, so that the run is not judged.
	Doubt string
}

// CheckLive returns why a step cannot be executed in a replay, or nil.
func CheckLive(stage *cases.Stage, name string) error {
	steps, err := stage.Find(name)
	for _, s := range steps {
		_, onTickets := s.Kind.(*tickets.Step)
		switch {
		case len(s.Children) > 0:
			return fmt.Errorf("%s is a group of steps; name one of them, such as %s", name, s.Children[0].ID)
		case !s.ReadOnly:
			return fmt.Errorf("%s may write, and a replay changes nothing; if it only reads, give it access: read-only", name)
		case !cases.Acts(s) || s.Waits || onTickets || len(s.Chats) > 0:
			return fmt.Errorf("%s is no model, agent, script, request or tool, and only those can be asked afresh", name)
		}
	}
	return err
}

// Replay plays a past run against the next version. Own is the version that it ran, or nil
// if that is lost. The only error is that of ctx.
func Replay(ctx context.Context, past Past, own, next *cases.Stage, o Options) (Result, error) {
	src := newSource(past, own, next, o)
	if len(o.Live) > 0 || readsFiles(src.own) || readsFiles(next) {
		src.fetch(ctx, func(f run.FileRef) bool { return f.Size <= maxFetched })
	}
	s, was := src.fit(ctx, own != nil)
	result := Result{AsNow: !src.exact(next.Plan()), Doubt: cmp.Or(was.doubt(past.Run), src.doubtCalls(next))}
	if own == nil {
		was = outcome{run: past.Run}
		result.Doubt = "its version cannot be loaded, so its ticket changes are not compared"
	} else {
		s.limitTo(was)
	}
	if past.Run.Confidential && !next.Plan().Confidential && len(o.Live) > 0 {
		o.Live, result.Doubt = nil, "it is confidential and this version is not, so no step was asked afresh"
	}
	would := s.play(ctx, next, o)
	if unbegun(past.Run) && would.run.State != "" { // That it starts is all there is to compare.
		return Result{AsNow: result.AsNow}, ctx.Err()
	}
	result.Differences = compare(was, would)
	if past.Run.Confidential || next.Plan().Confidential {
		for i, d := range result.Differences {
			result.Differences[i] = d.withoutValues()
		}
	}
	return result, ctx.Err()
}

// Recording is a past run as a test case.
type Recording struct {
	Case  cases.Written
	AsNow bool   // as in [Result]
	Doubt string // how the case goes otherwise than the run did. It is mostly empty.
}

// Record returns a case that passes with the run's own version. People have example names in
// it. Only if the run cannot go as it did without them, those stay that source spells out.
func Record(ctx context.Context, past Past, own *cases.Stage, source string, o Options) (Recording, error) {
	src := newSource(past, own, own, o)
	src.printed = true
	src.fetch(ctx, func(f run.FileRef) bool { return f.Type == run.TextFile && f.Size <= maxPrinted })
	people := slices.Concat(src.strangers(), peopleIn(past), o.People)
	var best Recording
	least := 0
	for i, kept := range []string{"", source} {
		src.aliases = newAliases(people, kept)
		s, played := src.fit(ctx, true)
		if cost := src.cost(played); i == 0 || cost < least {
			c, err := src.write(ctx, s, played)
			if err != nil {
				return Recording{}, errors.Join(ctx.Err(), err)
			}
			best, least = Recording{c, !src.exact(own.Plan()), played.doubt(past.Run)}, cost
		}
		if least == 0 {
			break
		}
	}
	return best, ctx.Err()
}

// source is a past run, and all that scripts are made from.
type source struct {
	Past
	mask
	options Options
	own     *cases.Stage
	reads   machine.TicketReads // by either version
	printed bool                // its scripts are for people to read
	files   map[string]string   // the contents that are fetched, by their hashes

	history  run.History
	attempts map[string][]run.Step // by path, oldest first
}

func newSource(past Past, own, next *cases.Stage, o Options) *source {
	s := &source{Past: past, mask: mask{redact: o.Redact}, options: o, own: own, files: map[string]string{}}
	if own == nil {
		s.own = next
	}
	if own != nil && !past.Run.History.Cut {
		s.history = past.Run.History
	}
	s.reads = slices.Concat(s.own.Plan().TicketReads(), next.Plan().TicketReads())
	s.attempts = s.gather()
	s.options.Live = nil
	return s
}
