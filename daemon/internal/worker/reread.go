package worker

import (
	"slices"
	"time"

	"docket/daemon/internal/watch"
	"docket/internal/times"
	"docket/playbooks/host"
)

const (
	// pollsToShow is how soon a likely comment is looked for again, if a read has missed it.
	pollsToShow = 2
	// pollsToRideAlong is how long the second read for an echo waits for a read that is due anyway.
	pollsToRideAlong = 30
)

// reads is what a worker remembers of reading its ticket's comments. ClickUp may list a
// comment as late as settle after its date, so a change that no comment explains is read twice.
type reads struct {
	last    time.Time // when the last one ended
	echo    time.Time // the date of the latest change that looked like our own write
	foreign time.Time // of the latest that did not, until a read has settled it
	reply   time.Time // the date of the latest threaded reply
	edits   bool      // an edit of ours has changed the ticket's date
	likely  bool      // that one is most likely a comment
	replies Replies   // what the reads have shown since the inbox last asked
}

// noteChange asks for a read, if a row may stand for a comment that has not been read.
func (w *Worker) noteChange(row watch.Row) {
	r, ledger := &w.reads, w.history.Ledger
	if ledger.Current(row.Updated) {
		return
	}
	w.unsettled = times.Later(w.unsettled, row.Updated)
	w.todo.Read = w.todo.Read || !row.Echo || !ledger.Begun() || !r.last.After(row.Updated)
	if row.Echo {
		r.echo, r.edits = times.Later(r.echo, row.Updated), r.edits || !ledger.Posted(row.Updated)
	} else {
		r.foreign, r.likely = times.Later(r.foreign, row.Updated), r.likely || row.Likely
	}
}

// mayHaveHidden reports whether to read right after a write, and not wait for its echo.
// While the quota is short, the next record would keep the worker from that for too long.
func (w *Worker) mayHaveHidden(now time.Time) bool {
	r, env := w.reads, w.env
	return r.edits && now.Sub(r.last) >= pollsToShow*env.Config.ClickUp.Poll && env.Client.Busy() &&
		env.Home.Bus.Echo(w.id, now) && env.Home.Entry(w.id).AtWork()
}

// noteRead is told of each read that has gone well, before its comments are heard.
func (w *Worker) noteRead() {
	r, ledger := &w.reads, w.history.Ledger
	before := r.last
	r.last = w.env.Client.Now()
	for _, m := range ledger.Inbox() {
		if !m.Reply && m.Date.Equal(r.foreign) && before.After(m.Date) {
			w.env.lag.note(before.Sub(m.Date))
		}
		if !m.Reply || !m.Date.After(r.reply) {
			continue
		}
		r.reply = m.Date
		if !w.lastRow.IsZero() && m.Date.After(w.lastRow) && r.last.Sub(m.Date) > w.env.Config.ClickUp.Settle {
			r.replies = RepliesHide
		}
	}
	if !r.reply.IsZero() && r.reply.Equal(r.foreign) && !ledger.Current(r.reply) {
		r.replies, r.likely = RepliesShow, false
	}
	if ledger.Current(r.foreign) {
		r.foreign, r.likely = time.Time{}, false
	}
}

// secondRead returns when the ticket is to get in line for another read, because
// the last one may have come too early to show a change.
func (w *Worker) secondRead() (at time.Time, due bool) {
	if w.unsettled.IsZero() || w.rereading {
		return time.Time{}, false
	}
	r, timing := w.reads, w.env.Config.ClickUp
	soon := r.foreign.Add(min(pollsToShow*timing.Poll, timing.Settle))
	switch {
	case r.likely && r.last.Before(soon):
		return soon, true
	case !r.foreign.IsZero():
		return r.foreign.Add(timing.Settle), true
	case w.unsettled.Equal(r.echo) && w.env.Home.Entry(w.id).AtWork():
		return w.unsettled.Add(max(timing.Settle, min(pollsToRideAlong*timing.Poll, timing.Overlap/4))), true
	}
	return w.unsettled.Add(timing.Settle), true
}

func (w *Worker) queueSecondRead(now time.Time) {
	if at, due := w.secondRead(); !due || now.Before(at) {
		return
	}
	r := w.reads
	changed := r.foreign // so that a comment which is listed late need not wait behind a backlog
	if w.env.Home.Entry(w.id).Open() && !r.likely {
		changed = time.Time{}
	}
	w.rereading = true
	w.env.Inbox.Enqueue(w.id, Mail{reread: true, Likely: r.likely}, changed)
}

// Replies is whether a threaded reply changes its ticket's date_updated, which ClickUp
// does not say.
type Replies int

// What a worker has seen of that.
const (
	RepliesUnknown Replies = iota
	RepliesShow            // a row had the very date of a reply, and of no comment
	RepliesHide            // a reply was found that no row had announced
)

// Hearing is what decides when a ticket is read next.
type Hearing struct {
	Read    time.Time // when the last read of its comments ended
	Quiet   bool      // its runs have been read, and none waits for a word from anybody
	Fetches bool      // a run watches what may change with no sign in the poll
	Replies Replies   // what the last call of Work has seen
}

// Hearing says how the ticket is heard. It is to be called once after each call of Work.
func (w *Worker) Hearing() Hearing {
	r, runs := &w.reads, w.host.Runs()
	asks := func(r *host.Run) bool {
		return w.host.Steerable(r) && (!r.Open() || r.Halt != nil || r.Question() != nil || r.AwaitedReply() != nil)
	}
	h := Hearing{
		Read: r.last, Replies: r.replies, Fetches: slices.ContainsFunc(runs, fetches),
		Quiet: slices.ContainsFunc(runs, (*host.Run).Open) && !slices.ContainsFunc(runs, asks),
	}
	r.replies = RepliesUnknown
	return h
}

// fetches reports whether a run needs its ticket fetched at each sweep.
func fetches(r *host.Run) bool { return r.Open() && r.Watch.Rereads }
