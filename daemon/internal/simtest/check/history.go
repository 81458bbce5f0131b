package check

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup/clickupsim"
)

// History is a simulator's log, decoded. It is not safe for concurrent use.
type History struct {
	Facts

	Records []*Record // in the order in which they reached ClickUp
	Calls   []*Call

	changes  []clickupsim.Change
	keys     keyring
	faults   []Violation // found while decoding
	folded   []*Record   // the records of folded cards, which are not among Records
	runs     []*course
	tickets  map[string]*ticket
	messages []*message
	byID     map[string]*message
	said     map[string]clickupsim.Change
	due      map[string]time.Duration // the messages in Teams that must be recorded that soon
	standing map[string]*Record       // by comment, the record that docket last wrote there
	pieces   map[Rank]map[int][]byte
	blobs    map[string][]byte  // decrypted attachments, by the hash of their encrypted bytes
	archives map[string]archive // likewise
	logged   []clickupsim.Change
	offers   []*playbook
	unsteady map[string]bool // the playbooks that were not on offer all the time
	home     string
	renames  []rename
	urgent   []string // the commands that are timed

	booted, serving clickupsim.Moment // when the first daemon started, and first served
	inherited       clickupsim.Moment // the last note of what a predecessor has left
	now             time.Time
	unreachable     []string // tickets
}

// Call is one call of the performer.
type Call struct {
	Effect
	Daemon                 string
	Began, Happened, Ended clickupsim.Moment
	Outcome                string
	Left                   map[string]string // the SHA-256 of its files, by name
	Uses                   []Use

	number int
}

func (c *Call) String() string {
	return fmt.Sprintf("step %s of run %s on %s", c.Step, c.Run, c.Daemon)
}

// course is all that happened to one run.
type course struct {
	id      string
	ticket  *ticket
	records []*Record // by rank; copies of one record stand side by side
	calls   []*Call
	looks   []*Call // of its waits, which are not among calls
}

func (c *course) first() *Record { return c.records[0] }
func (c *course) last() *Record  { return c.records[len(c.records)-1] }

// at returns the highest-ranked record that had arrived before a moment, or nil.
func (c *course) at(m clickupsim.Moment) *Record {
	for _, r := range slices.Backward(c.records) {
		if r.Change.Seq < m.Seq {
			return r
		}
	}
	return nil
}

// ticket is all that happened to one ticket.
type ticket struct {
	id       string
	states   []clickupsim.Change // every change, each with the ticket as it was afterwards
	records  []*Record
	runs     []*course
	tampered []clickupsim.Change // what people did to docket's comments and attachments, or under its name

	wasUnreachable bool
}

func (t *ticket) current() *clickupsim.Task { return t.states[len(t.states)-1].Task }

// NewHistory returns a history in which nothing has happened.
func NewHistory(f Facts) *History {
	return &History{
		Facts: f, tickets: map[string]*ticket{}, byID: map[string]*message{}, said: map[string]clickupsim.Change{},
		due: map[string]time.Duration{}, standing: map[string]*Record{}, pieces: map[Rank]map[int][]byte{},
		blobs: map[string][]byte{}, archives: map[string]archive{}, unsteady: map[string]bool{},
	}
}

// Read takes in the changes of a log that it has not seen yet.
func (h *History) Read(log []clickupsim.Change) {
	h.keys.secrets = h.Keys
	for _, c := range log[len(h.changes):] {
		if c.Conn == Outsider {
			c.Request = 0 // It counts as its account's own doing, and not as docket's.
		}
		switch {
		case c.Kind == clickupsim.Noted:
			h.readNote(c)
		case c.Task != nil:
			h.readChange(c)
		}
	}
	h.changes = log
}

func (h *History) readChange(c clickupsim.Change) {
	t := h.tickets[c.Task.ID]
	if t == nil {
		t = &ticket{id: c.Task.ID}
		h.tickets[t.id] = t
	}
	t.states = append(t.states, c)
	switch byDocket := c.Request > 0; {
	case byDocket && c.Kind == clickupsim.Attached:
		h.readAttachment(c)
	case byDocket && c.Comment != nil && isProbe(c.Comment):
	case byDocket && c.Comment != nil && c.Kind != clickupsim.CommentDeleted:
		h.readRecord(t, c)
	case !byDocket && c.Kind == clickupsim.Detached:
		t.tampered = append(t.tampered, c)
	case !byDocket && c.Comment != nil && c.Kind != clickupsim.Reacted:
		h.readPersonsComment(t, c)
	}
}

func (h *History) readAttachment(c clickupsim.Change) {
	file := c.Task.Attachments[len(c.Task.Attachments)-1]
	sum, content := sha256.Sum256(file.Data), file.Data
	if strings.HasPrefix(file.Name, "docket-") {
		var err error
		if content, err = h.keys.decrypt(file.Data); err != nil {
			content, err = h.readArchive(c, file.Data)
		}
		if err != nil {
			h.faults = append(h.faults, Violation{NoSecrets, c.Moment, fmt.Sprintf("the attachment %s is not encrypted: %v", file.Name, err)})
		}
	}
	h.blobs[hex.EncodeToString(sum[:])] = content
}

func (h *History) readRecord(t *ticket, c clickupsim.Change) {
	r, err := h.decode(c)
	if err != nil {
		h.faults = append(h.faults, Violation{Signed, c.Moment, fmt.Sprintf("comment %s on %s: %v", c.Comment.ID, t.id, err)})
		return
	}
	if r.Folded != nil || r.Spent {
		h.folded = append(h.folded, r)
		return
	}
	h.Records, t.records, h.standing[c.Comment.ID] = append(h.Records, r), append(t.records, r), r
	h.hearChat(r)
	switch {
	case r.Home != nil:
		h.home = t.id
		h.joinPieces(r)
	case r.Order != nil:
		h.hear(&message{id: r.Effect, posted: c, text: r.Order.Text, playbook: r.Order.Playbook})
	case r.Run != nil:
		run := h.run(r.Run.ID)
		if run == nil {
			run = &course{id: r.Run.ID, ticket: t}
			h.runs, t.runs = append(h.runs, run), append(t.runs, run)
		}
		run.records = append(run.records, r)
		slices.SortStableFunc(run.records, func(a, b *Record) int { return a.Compare(b.Rank) })
	}
}

func (h *History) readPersonsComment(t *ticket, c clickupsim.Change) {
	r, m := h.standing[c.Comment.ID], h.byID[c.Comment.ID]
	sentinel := strings.Contains(Unlinked(c.Comment), "docket:v")
	switch {
	case r != nil:
		t.tampered = append(t.tampered, c)
		if (c.Comment.Deleted || !sentinel) && !r.erased.Happened() {
			r.erased = c.Moment
		}
	case m != nil:
		m.revisions = append(m.revisions, c)
	case sentinel, h.wasOurCopy(t, c.Comment):
		t.tampered = append(t.tampered, c)
	case isState(c.Comment.Text): // Nothing may come of it.
	default:
		h.hear(&message{id: c.Comment.ID, posted: c, text: typed(c.Comment.Blocks)})
	}
}

// wasOurCopy reports whether a comment under docket's account once held a pasted record.
// Docket cannot tell that from one of its own.
func (h *History) wasOurCopy(t *ticket, c *clickupsim.Comment) bool {
	return slices.ContainsFunc(t.tampered, func(was clickupsim.Change) bool {
		byDocketsUser := func(r *Record) bool { return r.Change.By == was.By }
		return was.Comment != nil && was.Comment.ID == c.ID && was.Kind == clickupsim.Commented &&
			slices.ContainsFunc(h.Records, byDocketsUser)
	})
}

func (h *History) hear(m *message) {
	if h.byID[m.id] == nil {
		h.messages, h.byID[m.id] = append(h.messages, m), m
	}
}

func (h *History) readNote(c clickupsim.Change) {
	var n Note
	if json.Unmarshal([]byte(c.Detail), &n) != nil {
		return // a test's remark for the transcript
	}
	switch n.Kind {
	case Started:
		if !h.booted.Happened() {
			h.booted = c.Moment
		}
	case Serving:
		if !h.serving.Happened() {
			h.serving = c.Moment
		}
	case Logged, Exited:
		c.Detail = n.Text
		h.logged = append(h.logged, c)
	case Said:
		h.noteSaid(c, n)
	case Offered:
		h.offer(n.Text)
	case Withdrawn:
		h.unsteady[n.Text] = true
	case Began:
		call := &Call{Effect: *n.Effect, Daemon: c.Conn, Began: c.Moment, number: n.Call}
		h.Calls = append(h.Calls, call)
		if run := h.run(call.Run); run != nil && h.isLook(call.Effect) {
			run.looks = append(run.looks, call)
		} else if run != nil {
			run.calls = append(run.calls, call)
		}
	case Used:
		call := h.call(n.Call)
		n.Use.At = c.Moment
		call.Uses = append(call.Uses, *n.Use)
	case Renamed:
		list, to, _ := strings.Cut(n.Text, " ")
		h.renames = append(h.renames, rename{c.Moment, list, to})
	case Urgent:
		h.urgent = append(h.urgent, n.Message)
	case Inherited:
		h.inherit(c, n.Past)
	case Happened:
		h.call(n.Call).Happened = c.Moment
	case Ended:
		call := h.call(n.Call)
		call.Ended, call.Outcome, call.Left = c.Moment, n.Text, n.Left
	}
}

// FailingCase is the name of a test case that cannot pass. A file with it counts as broken.
const FailingCase = "this case must fail"

func (h *History) offer(source string) {
	p := readPlaybook(source)
	if p == nil || strings.Contains(source, FailingCase) {
		// With no good version to stand in, the playbook begins when it is mended.
		h.unsteady[NameOf(source)] = h.unsteady[NameOf(source)] || !h.serving.Happened()
		return
	}
	i := slices.IndexFunc(h.offers, func(o *playbook) bool { return o.Name == p.Name })
	if i < 0 && h.booted.Happened() || i >= 0 && fmt.Sprint(h.offers[i].Triggers) != fmt.Sprint(p.Triggers) {
		h.unsteady[p.Name] = true
	}
	h.offers, p.others = append(h.offers, p), h.playbook
}

func (h *History) call(number int) *Call {
	return h.Calls[slices.IndexFunc(h.Calls, func(c *Call) bool { return c.number == number })]
}

func (h *History) run(id string) *course {
	if i := slices.IndexFunc(h.runs, func(c *course) bool { return c.id == id }); i >= 0 {
		return h.runs[i]
	}
	return nil
}

// playbook returns the first file that was offered under a name and version.
func (h *History) playbook(ref Ref) *playbook {
	if i := slices.IndexFunc(h.offers, func(p *playbook) bool { return p.Name == ref.Name && p.Version == ref.Version }); i >= 0 {
		return h.offers[i]
	}
	return nil
}

// Home returns the id of the home ticket, once docket has written on it.
func (h *History) Home() string { return h.home }

// Runs returns the highest-ranked record of each run on a ticket, or on all
// tickets, in the order in which the runs first appeared.
func (h *History) Runs(ticket string) []*Record {
	var all []*Record
	for _, c := range h.runs {
		if ticket == "" || c.ticket.id == ticket {
			all = append(all, c.last())
		}
	}
	return all
}

// Answer returns the first record that names a command, or nil.
func (h *History) Answer(command string) *Record {
	if i := slices.IndexFunc(h.Records, func(r *Record) bool { return slices.Contains(r.Answers, command) }); i >= 0 {
		return h.Records[i]
	}
	return nil
}

func (a *audit) signatures() { a.found = append(a.found, a.faults...) }
