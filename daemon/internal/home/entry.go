package home

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"docket/daemon/internal/watch"
	"docket/internal/sorting"
	"docket/playbooks/run"
	"docket/statebus"
)

const (
	// maxSuperseded is how many ended runs an entry lists besides the latest of each
	// playbook. By default no more start on a ticket in an hour, so those that it drops
	// lie behind the horizon, where a deleted record no longer brings a run back.
	maxSuperseded = 20

	// owedFor is how long an ended run stays listed for a card that Teams does not take.
	owedFor = 24 * time.Hour
)

// Entry is what the checkpoint holds about one ticket. Most tickets have none.
type Entry struct {
	Look    statebus.Look `json:"look,omitzero"`    // as of the last change to a mark
	Primed  time.Time     `json:"primed,omitzero"`  // date_updated when a new trigger took its mark
	Created time.Time     `json:"created,omitzero"` // set once the ticket's creation is dealt with
	Heard   time.Time     `json:"heard,omitzero"`   // the last comment that triggers have dealt with
	Done    time.Time     `json:"done,omitzero"`    // for a ticket with open runs, the last change that is dealt with
	Owed    time.Time     `json:"owed,omitzero"`    // the ticket's own watermark, while it lags behind
	Runs    []Listing     `json:"runs,omitempty"`
	Cards   []Card        `json:"cards,omitempty"`
	Traces

	Bookmark *statebus.Bookmark `json:"bookmark,omitempty"` // of a long ticket; replaced, never changed
}

// Listing is the checkpoint's word that a run has a record of at least this rank. With
// no rank, it is the grant of a lock to a run that may never have been recorded.
type Listing struct {
	statebus.Rank
	ID       string    `json:"id"`
	Number   int       `json:"number"`
	Playbook string    `json:"playbook"`
	Version  string    `json:"version"`
	State    run.State `json:"state"`
	Written  time.Time `json:"written"`
	Keep     time.Time `json:"keep,omitzero"` // an ended run stays listed until then, if that is after Written

	Idle     bool      `json:"idle,omitempty"` // nothing happens until the ticket changes or Deadline comes
	Deadline time.Time `json:"deadline,omitzero"`
	Lock     string    `json:"lock,omitempty"` // the lock that it holds

	CancelledBy string `json:"cancelledBy,omitempty"` // who ended it from the home ticket; no record says so yet
}

// Unwritten reports whether the run's ticket has yet to be told that it has ended.
func (l Listing) Unwritten() bool { return l.CancelledBy != "" }

// Listing returns the listing of a run.
func (e Entry) Listing(id string) (Listing, bool) {
	if i := slices.IndexFunc(e.Runs, func(l Listing) bool { return l.ID == id }); i >= 0 {
		return e.Runs[i], true
	}
	return Listing{}, false
}

// Open reports whether the ticket has a run that has not ended.
func (e Entry) Open() bool {
	return slices.ContainsFunc(e.Runs, func(l Listing) bool { return !l.State.Ended() })
}

// List adds or replaces the listing of a run.
func (e *Entry) List(l Listing) {
	e.Runs = append(slices.DeleteFunc(e.Runs, func(o Listing) bool { return o.ID == l.ID }), l)
}

// Unlist removes the listing of a run, and its cards.
func (e *Entry) Unlist(id string) {
	e.Runs = slices.DeleteFunc(e.Runs, func(l Listing) bool { return l.ID == id })
	e.Cards = slices.DeleteFunc(e.Cards, func(c Card) bool { return c.Run == id })
}

// Mark sets what a trigger has seen of the ticket.
func (e *Entry) Mark(trigger, mark string) {
	if mark == "" {
		delete(e.Look.Marks, trigger)
		return
	}
	if e.Look.Marks == nil {
		e.Look.Marks = map[string]string{}
	}
	e.Look.Marks[trigger] = mark
}

func (e Entry) clone() Entry {
	e.Look.Marks, e.Runs, e.Cards = maps.Clone(e.Look.Marks), slices.Clone(e.Runs), slices.Clone(e.Cards)
	return e
}

func (e Entry) equal(o Entry) bool {
	return e.Look.Compare(o.Look) == 0 && maps.Equal(e.Look.Marks, o.Look.Marks) &&
		slices.Equal(e.Runs, o.Runs) && slices.EqualFunc(e.Cards, o.Cards, Card.equal) && e.Bookmark == o.Bookmark &&
		e.Primed.Equal(o.Primed) && e.Created.Equal(o.Created) && e.Heard.Equal(o.Heard) &&
		e.Done.Equal(o.Done) && e.Owed.Equal(o.Owed) && reflect.DeepEqual(e.Traces, o.Traces)
}

// Superseded reports whether a run has ended, and a later one of its playbook is listed.
func (e Entry) Superseded(l Listing) bool {
	later := func(o Listing) bool { return o.Playbook == l.Playbook && o.Number > l.Number }
	return l.State.Ended() && slices.ContainsFunc(e.Runs, later)
}

// capRuns forgets the oldest superseded runs, so that an entry grows with the
// playbooks that there are, and not with how often they run.
func (e *Entry) capRuns() {
	if len(e.Runs) <= maxSuperseded {
		return
	}
	old := slices.DeleteFunc(slices.Clone(e.Runs), func(l Listing) bool { return !e.Superseded(l) })
	sorting.Sort(old, func(a, b Listing) int { return a.Number - b.Number })
	for _, l := range old[:max(0, len(old)-maxSuperseded)] {
		e.Unlist(l.ID)
	}
}

// prune forgets what lies behind the horizon. The horizon must be durable first.
func (e *Entry) prune(horizon time.Time) {
	e.Traces.prune(horizon)
	for _, t := range []*time.Time{&e.Primed, &e.Created, &e.Heard, &e.Done} {
		if t.Before(horizon) {
			*t = time.Time{}
		}
	}
	for _, l := range slices.Clone(e.Runs) {
		owed := l.Unwritten() || e.Owes(l.ID) && !l.Written.Add(owedFor).Before(horizon)
		if l.State.Ended() && l.Written.Before(horizon) && l.Keep.Before(horizon) && !owed {
			e.Unlist(l.ID)
		}
	}
	if e.Look.Read.Before(horizon) {
		maps.DeleteFunc(e.Look.Marks, func(_, mark string) bool { return watch.Fades(mark) })
		if len(e.Look.Marks) == 0 {
			e.Look = statebus.Look{}
		}
	}
}
