// Package tickets is the table of what docket can do with a ticket.
//
// An operation is a row of [Step] and a type. The type is what the row's key is
// decoded into, and it says how that is checked, described and rendered as a
// [run.TicketOp], what it does to a ticket in memory, and which tool offers it to a
// model. A change that shows on its ticket also says which requests make it, as a
// [run.TicketEdit]. The operations that need more, such as a list's statuses or a signed
// comment, have a field of their own in [run.TicketOp], and the daemon knows their requests.
package tickets

import (
	"errors"
	"reflect"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// Step is the ticket step. Each field after ID is a row, and has the name of its field
// in [run.TicketOp], if it has one. Several changes in one step are made one after the
// other, in this order, on which stored runs rely: a new row can go anywhere, but none may
// pass another. The tag changes lists the keys of [run.Ticket] that a row can change.
type Step struct {
	ID *eval.Template `yaml:"id" help:"The id or URL of the ticket to change or read. By default, the run's own."`

	Details   details    `yaml:",inline" changes:"title description priority due"`
	Field     *field     `yaml:"field" changes:"fields" help:"Custom fields to set, by name. null clears one."`
	Tag       *tag       `yaml:"tag" changes:"tags" help:"Tags to add."`
	Untag     *untag     `yaml:"untag" changes:"tags" help:"Tags to remove."`
	Unassign  *unassign  `yaml:"unassign" changes:"assignees" help:"People to take off the ticket, before any are assigned."`
	Assign    *assign    `yaml:"assign" changes:"assignees" help:"People to assign: groups, mail addresses or user ids."`
	Tick      *tick      `yaml:"check" changes:"checklists" help:"Checklist items to tick off, by name or id."`
	Link      *link      `yaml:"link" help:"Tickets to link it to."`
	BlockedBy *blockedBy `yaml:"blockedBy" changes:"blockedBy" help:"Tickets that it is to wait on."`
	Attach    *attach    `yaml:"attach" help:"Files of earlier steps, or a name and its content, to attach readably."`
	Comment   *comment   `yaml:"comment" help:"Markdown to post. Values stay text, unless written {{ markdown(x) }}."`
	Move      *move      `yaml:"move" changes:"list status statusType closed" help:"The list to move the ticket to, by id or name."`
	Status    *status    `yaml:"status" changes:"status statusType closed" help:"The status to set."`
	Close     *closing   `yaml:"close" changes:"statusType status closed" enum:"true,closed,done" help:"Sets the list's closed status, or with done its done status."`
	Command   *command   `yaml:"command" help:"A control word to post as this playbook, in quotes: \"!release api\"."`

	Comments *thread   `yaml:"comments" alone:"with id" help:"Reads people's comments and replies. The output is a list, oldest first. {} takes all."`
	Download *download `yaml:"download" alone:"with id" help:"Names or patterns, such as \"*.csv\". People's attachments that match become the step's files."`

	Create *create `yaml:"create" alone:"true" help:"Creates a ticket. The output is its id and url."`
	Find   *find   `yaml:"find" alone:"true" help:"Finds tickets. The output is a list of them."`
	Runs   *runs   `yaml:"runs" alone:"true" help:"Lists the open and failed runs of all tickets, and what this person can type for each."`
	Get    *get    // Only a tool offers it, since a step has the ticket in its expressions.
}

// operation is the type of a row that has a key.
type operation interface {
	// check runs when the playbook loads, and must pass every expression to l.
	check(l step.Lint, s *Step, traits *step.Traits)
	// describe completes "would …" for a dry run.
	describe(env eval.Env) string
	// render returns the zero value if there is nothing to do.
	render(r *step.Renderer) run.TicketOp
}

// The type of every row is a changer or a reader, and it may be offered as a tool.
// These methods are called on the operation's Edit, or else on a zero value.
type (
	changer interface {
		// apply changes a ticket in memory, and returns the change in words.
		apply(e *edit, op *run.TicketOp) string
	}
	reader interface {
		// read returns the operation's output from the tickets in memory.
		read(b Board, op *run.TicketOp) (Applied, error)
	}
	offered interface{ tool() tool }
)

// names and line are for an operation to embed, if its value is one of those.
type (
	names struct{ eval.Data }
	line  struct{ eval.Template }
)

func (n *names) check(l step.Lint, _ *Step, _ *step.Traits) { l.Data(&n.Data) }
func (t *line) check(l step.Lint, _ *Step, _ *step.Traits)  { l.Template(&t.Template) }

// row is a field of [Step].
type row struct {
	reflect.StructField
	value any // a pointer to its type, on which the methods are called
}

var table = func() (rows []row) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Step]())[1:] {
		t := f.Type
		if t.Kind() == reflect.Pointer { // Otherwise it is inline, and has several keys.
			t = t.Elem()
		}
		rows = append(rows, row{f, reflect.New(t).Interface()})
	}
	return rows
}()

// rowOf returns the row of an operation, or the zero row if it has nothing to do.
func rowOf(op *run.TicketOp) row {
	if op == nil {
		return row{}
	}
	for _, r := range table {
		if reflect.TypeOf(op.Edit) == r.Type {
			return row{r.StructField, op.Edit}
		}
		if field := reflect.ValueOf(op).Elem().FieldByName(r.Name); field.IsValid() && !field.IsZero() {
			return r
		}
	}
	return row{}
}

// Reads reports whether an operation changes nothing.
func Reads(op *run.TicketOp) bool {
	_, reads := rowOf(op).value.(reader)
	return reads
}

// Move returns the move that performs an operation. After an interruption, a read is
// repeated and a change is probed.
func Move(op run.TicketOp) step.Move {
	if Reads(&op) {
		return step.Move{Do: &run.Effect{Ticket: &op}, Recover: step.Repeat}
	}
	e := &run.Effect{Ticket: &op}
	if op.Attach != nil {
		e.Files = op.Attach.Files
	}
	return step.Move{Do: e, Recover: step.Probe}
}

// Board is what operations need of the tickets in memory.
type Board struct {
	Ticket func(idOrURL string) *run.Ticket // the empty id is that of the run's own
	Add    func() *run.Ticket
	All    func() []run.Ticket
	People func(names []string) []run.Person // expands mail addresses, ids and groups
	Extras func(idOrURL string) *Extras

	FileLimit int64 // as in [run.Effect]
}

// Extras is what people have put on a ticket in memory, and only an operation can read.
type Extras struct {
	Comments []run.Comment
	Uploads  []run.Upload
	Content  map[string][]byte // of each upload, by its id
}

// edit is a change in memory that is being made.
type edit struct {
	Board
	ticket *run.Ticket
	output map[string]any // what it has to say besides the ticket's id and url
}

// Applied is what an operation has come to in memory.
type Applied struct {
	Output  any
	Changed *run.Ticket // nil after a read
	Change  string      // in words
	Files   run.Yield
}

// Apply performs an operation on tickets in memory.
func Apply(b Board, op *run.TicketOp) (Applied, error) {
	switch o := rowOf(op).value.(type) {
	case reader:
		return o.read(b, op)
	case changer:
		e := &edit{b, b.Ticket(op.ID), map[string]any{}}
		change := o.apply(e, op)
		e.output["id"], e.output["url"] = e.ticket.ID, e.ticket.URL
		return Applied{Output: e.output, Changed: e.ticket, Change: change}, nil
	}
	return Applied{}, errors.New("the ticket step has nothing to do; its value may have come out empty")
}
