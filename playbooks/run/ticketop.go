package run

// TicketOp is one operation on a ticket. Exactly one field after ID is set.
// The output is {"id", "url"} of the ticket that it acted on or created, with
// "status" after a change of status; for Find it is a list of [Ticket].
type TicketOp struct {
	ID string // an id or URL; empty means the run's own ticket

	Mentions []Mention `json:",omitempty"` // those in Comment, which they only go with

	Comment string // Markdown
	Command string // a control word, posted as the playbook
	Status  string
	Close   string // the type of status to move to: "closed" or "done"
	Move    string // a list's id or name
	Tag     []string
	Untag   []string
	Field   map[string]JSON // by name; null clears
	Assign  []string        // mail addresses, ids or groups
	Attach  *Attachment
	Create  *NewTicket
	Find    *Search
	Runs    string // a person; the output is a list of [Standing]
	Get     bool   // the output is the [Ticket]

	Details  *Details  `json:",omitempty"`
	Unassign []string  `json:",omitempty"` // like Assign
	Tick     []string  `json:",omitempty"` // checklist items, by name or id
	Comments *Thread   `json:",omitempty"` // the output is a list of [Comment]
	Download *Download `json:",omitempty"` // the output is a list of [Upload], and the files are yielded

	Edit TicketEdit `json:",omitempty"` // any other change
}

// TicketEdit is a change that brings its own requests, so that it needs no code in the daemon.
type TicketEdit interface {
	// Requests returns those that make the change on a ticket.
	Requests(Ticket, TicketReader) ([]TicketRequest, error)
}

// TicketReader reads a ticket by its id or URL.
type TicketReader func(idOrURL string) (Ticket, error)

// TicketRequest is one write to the ticket system's API.
type TicketRequest struct {
	Method string
	Path   []string // its segments, unescaped
	Body   JSON     // nil for none

	// Shows reports whether a ticket, as the API sends it, has the change. It is the
	// request's probe after a lost reply or a crash.
	Shows func(ticket JSON) bool

	What, Fix string // for a refusal: what was asked for, and what to look into
}

// Details is a change to what a ticket says of itself. A nil part stays as it is, and an
// empty one is cleared.
type Details struct {
	Title       *string
	Description *string // Markdown
	Priority    *string // urgent, high, normal or low
	Due         *string // as [ParseDate] reads it
}

// Attachment is a file to put on a ticket, or else several that steps have stored. For
// those, the output also has "files", a list of [Link].
type Attachment struct {
	Name    string
	Content []byte
	Files   []FileRef `json:",omitempty"`
}

// NewTicket describes a ticket to create.
type NewTicket struct {
	List        string // empty means the list of the run's ticket
	Title       string
	Description string // Markdown
	Status      string
	Parent      string
	Tags        []string
	Assign      []string

	Priority string          `json:",omitempty"` // as in [Details]
	Due      string          `json:",omitempty"` // likewise
	Field    map[string]JSON `json:",omitempty"`
}

// Search selects tickets.
type Search struct {
	Lists    []string // empty means the list of the run's ticket
	Statuses []string
	Tags     []string
	Assignee string // with no Lists, all that docket watches are searched
	Closed   bool   // whether closed tickets count
	Limit    int

	Parent    string          `json:",omitempty"` // with no Lists, its list is searched
	Text      string          `json:",omitempty"` // words that must all be in the title or the description
	DueBefore string          `json:",omitempty"` // as [ParseDate] reads it
	Field     map[string]JSON `json:",omitempty"` // by name; null finds those without a value
}

// Standing is a run that has not succeeded yet, as one person sees it.
type Standing struct {
	Ticket   string `json:"ticket"`
	URL      string `json:"url"`
	Title    string `json:"title"` // the ticket's, if the person started the run or can reply
	Playbook string `json:"playbook"`
	Number   int    `json:"number"`
	State    State  `json:"state"`
	Why      string `json:"why"`     // its question, what it waits for, or why it halted
	Started  bool   `json:"started"` // the person started it
	Reply    string `json:"reply"`   // what they can type, if it waits for them
}
