package run

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"time"
)

// A Performer acts on the world. Both methods return soon after ctx ends, and
// only when nothing that they started is still running, unless the effect Lasts.
type Performer interface {
	// Do performs the effect.
	Do(ctx context.Context, e Effect) Result
	// Probe finds out whether an interrupted effect happened: [Done] with its
	// output, [NotDone], or [Uncertain].
	Probe(ctx context.Context, e Effect) Result
}

// Effect is one thing to do to the world. Exactly one of its last fields is set.
type Effect struct {
	Key      string // the same after a restart, new for every attempt
	Run      string // the run's id
	Number   int    // and its number
	Playbook Ref
	Step     string    // the step's path
	Started  time.Time // when this attempt was first recorded

	Chain     Chain     `json:"-"` // of whatever it causes
	Reopening Reopening `json:"-"`

	Probe   bool          // call Probe, not Do
	Timeout time.Duration // for one try
	Within  time.Duration // if set, a failure is tried again until this has passed

	// An effect that Lasts goes on when its host stops. The next host gets it again
	// with Rejoin set, and then starts nothing: it takes the result of what is under
	// way or over, and is [Uncertain] if it finds neither.
	Lasts, Rejoin bool

	// RunsOn says that a later host would neither repeat nor probe it, but ask a person.
	// So a host that is cut off from its journal may let it go on: see [Scene.UnderWay].
	RunsOn bool `json:"-"`

	// A Look is one of many by a waiting step. No record names it, and nothing of it is stored.
	Look bool `json:",omitempty"`

	Allowance Usage // what has been reserved for it, and so the most that it may use
	Priced    bool  // a budget limits its cost, which must therefore be known

	// Watched asks for [Result.Ticket]: the effect changes a part of the run's ticket
	// that the playbook's cancelWhen reads.
	Watched bool

	// Tell is for a host to set, if it wants to hear of an effect's activity. It must not block.
	Tell func(Activity) `json:"-"`

	Files   []FileRef `json:",omitempty"` // those that it reads
	Yields  bool      `json:",omitempty"` // the files that it makes become its step's
	Logs    Logs      `json:",omitempty"`
	Follows string    `json:",omitempty"` // the key of the effect whose log it continues

	// These are for a host to set, if it keeps files and logs. Open opens one of Files, and
	// Print takes the whole log. A performer whose program prints elsewhere tells Peek how
	// to get the log so far.
	Open      func(FileRef) (fs.File, error)     `json:"-"`
	Print     io.Writer                          `json:"-"`
	Peek      func(func(context.Context) []byte) `json:"-"`
	FileLimit int64                              `json:",omitempty"` // 0 is [MaxFileBytes]

	Script *Script
	HTTP   *Request
	Git    *Git
	Ticket *TicketOp
	Chat   *ChatOp
	Model  *Model
	Tool   *Tool
	Agent  *Assignment
	Other  Payload `json:"-"`
}

// Payload is the data of an effect that has no field of its own. Its type lies beside
// its performer, so that it is no part of this package's promise.
type Payload interface {
	// Name returns the name of the effect's row in the table of effects.
	Name() string
}

// Script runs a program. Exit status 0 is [Done]. When it is a probe, 1 is
// [NotDone] and anything else [Uncertain].
type Script struct {
	Argv      []string          // a shell script is "sh", "-c", script
	Env       map[string]string // granted secrets included
	Stdin     []byte
	ReadOnly  bool
	Folder    Folder
	Workspace *Workspace // if set, the program starts there and not in Folder
	Runner    string     // if set, it runs on another machine: see [Remote]

	// From names the folders of $DOCKET_IN. Of the effect's Files, those named in/… go
	// there, and those named out/… are in $DOCKET_OUT when it starts.
	From []string `json:",omitempty"`
}

// Folder is where a playbook's scripts start: a copy of Files if the playbook
// pins any, and otherwise Dir.
type Folder struct {
	Dir   string
	Files []File

	Optional bool `json:",omitempty"` // if Dir is gone, an empty folder will do
}

// File is one of the files that are published with a playbook.
type File struct {
	Path       string `json:"path"` // relative, with slashes
	Executable bool   `json:"executable,omitempty"`
	Data       []byte `json:"data"`
}

// Request is one HTTP request. Any reply is [Done], with the output
// {"status", "headers", "body"}, unless Expect does not accept its status.
type Request struct {
	Method string
	URL    string
	Header http.Header
	Body   []byte
	Expect []int // empty means any 2xx
}

// Accepts reports whether a reply with this status counts as success.
func (r *Request) Accepts(status int) bool {
	return slices.Contains(r.Expect, status) || len(r.Expect) == 0 && status/100 == 2
}
