package clickupsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/internal/sorting"
)

// Moment is a point in the log. Seq orders everything that happened, also within
// one instant. The zero Moment is "never", or "not yet".
type Moment struct {
	Seq int
	At  time.Time
}

// Happened reports whether m is not the zero Moment.
func (m Moment) Happened() bool { return m.Seq > 0 }

// Request is one HTTP request and what became of it.
type Request struct {
	N           int    // from 1, in the order sent
	Conn        string // the connection's label
	Op          Op
	Method, URL string // the URL's path and query
	Body        string // empty for an upload
	User        string // whose token it had
	Task        string // the task it was about, if any
	Comment     string // the comment that it was about, or that it created

	Fault    Fault
	Sent     Moment
	Handled  Moment // when it was read from, or applied to, the state; a Status of 400 or more changed nothing
	Answered Moment // when the client had the reply

	Status int    // how handling it went; 0 if it was not handled
	Code   string // the ECODE
	Told   int    // the status that the client got; 0 if it got none

	Age    time.Duration // how stale the read was
	Listed []string      // the ids of the tasks or comments in the reply
	Leak   bool          // it brought credentials to the attachment host
}

// Write reports whether the request would change something.
func (r Request) Write() bool { return r.Method != http.MethodGet }

// Applied reports whether the request was carried out, whatever the client was told.
func (r Request) Applied() bool { return r.Status > 0 && r.Status < http.StatusBadRequest }

// Acknowledged reports whether the client was told that it succeeded.
func (r Request) Acknowledged() bool {
	return r.Told > 0 && r.Told < http.StatusBadRequest && r.Fault != Intercepted
}

func (r Request) String() string {
	path, _, _ := strings.Cut(r.URL, "?")
	parts := []string{
		fmt.Sprintf("%s #%d %s %s", r.Conn, r.N, r.Method, path),
		cmp.Or(when(r.Told > 0, strconv.Itoa(r.Told)), "no reply"), r.Code,
		when(r.Fault != "", "("+string(r.Fault)+")"),
		when(r.Age > 0, "stale by "+r.Age.Round(time.Millisecond).String()),
		when(r.Listed != nil, fmt.Sprint(len(r.Listed), " rows")),
	}
	return strings.Join(without(parts, ""), " ")
}

// Kind is what a change did.
type Kind string

// The kinds of change, with what [Change.Detail] holds.
const (
	TaskCreated    Kind = "created"    // the name
	StatusSet      Kind = "set status" // the status
	TaskMoved      Kind = "moved"      // the list
	TaskEdited     Kind = "changed"    // which part
	TaskDeleted    Kind = "deleted"
	Tagged         Kind = "tagged"    // the tag
	Untagged       Kind = "untagged"  // the tag
	Assigned       Kind = "assigned"  // the assignees
	FieldSet       Kind = "set field" // the field's name
	Attached       Kind = "attached"  // the file's name
	Detached       Kind = "detached"  // the file's id
	Commented      Kind = "commented"
	Replied        Kind = "replied"
	CommentEdited  Kind = "edited comment"
	CommentDeleted Kind = "deleted comment"
	Reacted        Kind = "reacted"
	Cut            Kind = "was cut"      // a connection
	Restored       Kind = "was restored" // a connection
	Noted          Kind = "noted"        // the text given to [Sim.Note]
)

// Change is one change of state. A request that changes nothing has none.
type Change struct {
	Moment
	Kind     Kind
	Detail   string
	By       string   // the user
	Conn     string   // the connection's label; empty for a person
	Request  int      // the request's N; 0 for a person
	Task     *Task    // afterwards; nil for Cut, Restored and Noted
	Comment  *Comment // afterwards, if it is about one
	Notified bool     // whether the ticket's watchers were told of the comment
}

func (c Change) String() string {
	parts := []string{cmp.Or(c.Conn, "user "+c.By), when(c.Request > 0, fmt.Sprint("#", c.Request)), string(c.Kind)}
	if c.Task != nil {
		parts = append(parts, c.Task.ID)
	}
	if c.Comment != nil {
		parts = append(parts, c.Comment.ID, fmt.Sprintf("%.160q", c.Comment.Text))
	}
	return strings.Join(without(append(parts, c.Detail), ""), " ")
}

type journal struct {
	seq      int
	sent     int
	requests []*Request
	changes  []Change
}

func (s *Sim) moment() Moment {
	s.log.seq++
	return Moment{s.log.seq, s.now()}
}

func (s *Sim) record(a actor, c Change) {
	if s.noLog {
		return
	}
	c.Moment, c.By = s.moment(), a.user
	c.At = cmp.Or(a.backdated, c.At)
	if a.request != nil {
		c.Conn, c.Request = a.request.Conn, a.request.N
	}
	s.log.changes = append(s.log.changes, c)
}

// Note puts an event of the caller's own in the log, so that it is ordered
// against what happened at ClickUp. The label goes in [Change.Conn].
func (s *Sim) Note(label, text string) {
	s.locked(func() { s.record(actor{}, Change{Kind: Noted, Conn: label, Detail: text}) })
}

// Changes returns every change so far, in order. It copies nothing, so it is
// cheap to call again and skip what was seen.
func (s *Sim) Changes() []Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.log.changes)
}

// Requests returns every request so far as it stands now. The one with number N is at N-1.
func (s *Sim) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return each(s.log.requests, func(r *Request) Request { return *r })
}

// RequestCount returns how many requests have been sent, with or without a log.
func (s *Sim) RequestCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.sent
}

// Transcript returns the log for people to read: the seed, then every change
// and every request that keep accepts. With a nil keep, it leaves out the reads
// that nothing went wrong with.
func (s *Sim) Transcript(keep func(Request) bool) string {
	if keep == nil {
		keep = func(r Request) bool { return r.Write() || !r.Acknowledged() }
	}
	type line struct {
		Moment
		what fmt.Stringer
	}
	lines := each(s.Changes(), func(c Change) line { return line{c.Moment, c} })
	for _, r := range s.Requests() {
		if keep(r) {
			lines = append(lines, line{r.Sent, r})
		}
	}
	sorting.Sort(lines, func(a, b line) int { return cmp.Compare(a.Seq, b.Seq) })

	var text strings.Builder
	fmt.Fprintf(&text, "seed %d\n", s.seed)
	for _, l := range lines {
		fmt.Fprintf(&text, "%s %s\n", l.At.Format("Jan 2 15:04:05.000"), l.what)
	}
	return text.String()
}
