package statebus

import (
	"docket/playbooks/run"
	"docket/statebus/internal/seal"
)

// Keyless returns a bus that reads records without verifying them, for a reader that must
// not have the key. Anybody who can comment can make it believe anything. Of a confidential
// run it sees only what the card shows, and it can neither write nor read attachments.
func Keyless(o Options) *Bus {
	b := New(o)
	b.keys = seal.Keyless()
	return b
}

// cover returns what stands in the clear beside a sealed record: which commands it answers,
// and where its run stands. The card says as much, but only to people.
func cover(rec Record) *Record {
	r := rec.Run
	if r == nil {
		return nil
	}
	shown := &run.Run{
		ID: r.ID, Number: r.Number, Playbook: run.Ref{Name: r.Playbook.Name, Version: r.Playbook.Version},
		State: r.State, Event: run.Event{Type: r.Event.Type, At: r.Event.At}, Started: r.Started, Confidential: true,
	}
	if q := r.Question(); q != nil {
		shown.Steps = []run.Step{{Status: run.StepWaiting, Wait: &run.Wait{For: q.For}}}
	}
	return &Record{Rank: rec.Rank, Answers: rec.Answers, Run: shown}
}

// Take adds an entry, for a reader that makes its own requests and chooses whom it believes.
func (l *Ledger) Take(e Entry) { l.add(e) }

// Shown returns the text of a comment that has a record, without its last line, which is that.
func (e Entry) Shown() string { return e.Body[:max(len(e.Body)-1, 0)].String() }

// OutputSpilled reports whether the run's output is in an attachment.
func (s Snapshot) OutputSpilled() bool {
	_, output := s.Spilled["result"]
	return s.outlined() || output || s.Packed != nil && s.Packed.Result
}
