package check

import (
	"encoding/json"
	"fmt"
	"time"
)

// NoteKind says what a harness observed.
type NoteKind string

// The kinds of note, with what their Text holds.
const (
	Started   NoteKind = "started"
	Serving   NoteKind = "serving"   // the daemon has its lease, and polls
	Exited    NoteKind = "exited"    // why
	Logged    NoteKind = "logged"    // a line of the daemon's log
	Offered   NoteKind = "offered"   // a playbook file, which daemons can now read
	Withdrawn NoteKind = "withdrawn" // the name of a playbook whose file is gone
	Began     NoteKind = "began"     // a call of the performer
	Happened  NoteKind = "happened"  // that call has changed the world
	Ended     NoteKind = "ended"     // its outcome
	Said      NoteKind = "said"      // what a person has typed in Teams
	Used      NoteKind = "used"      // a call has used a model or a tool
	Urgent    NoteKind = "urgent"    // only bad tickets could hold the command in Message up
	Renamed   NoteKind = "renamed"   // the id of a list, a blank, and the new name of one of its statuses
	Inherited NoteKind = "inherited" // a part of what an earlier docket has left
)

// The outcomes of a call.
const (
	Done    = "done"
	Failed  = "failed"
	NotDone = "not done"
	Unsure  = "unsure"
	Killed  = "killed"
)

// Note is an event outside ClickUp. A harness puts its [Note.String] in the
// simulator's log under the daemon's label, which orders it against the rest.
type Note struct {
	Kind   NoteKind `json:"kind"`
	Text   string   `json:"text,omitempty"`
	Call   int      `json:"call,omitempty"` // numbers the performer's calls
	Effect *Effect  `json:"effect,omitempty"`
	Use    *Use     `json:"use,omitempty"`
	Past   *Past    `json:"past,omitempty"`

	Left map[string]string `json:"left,omitempty"` // the SHA-256 of each file that a call has left

	Message string `json:"message,omitempty"` // as records name it
	Author  string `json:"author,omitempty"`  // their id in ClickUp

	// Within is how soon a ticket must record the message, since nothing that it needs is failing.
	Within time.Duration `json:"within,omitempty"`
}

// EffectKind is empty for a script or a request.
type EffectKind string

// The other kinds of effect.
const (
	ModelEffect EffectKind = "model"
	ToolEffect  EffectKind = "tool"
	AgentEffect EffectKind = "agent"
)

// Effect is what a performer was asked to do or to probe.
type Effect struct {
	Key, Run, Step string
	Playbook       Ref
	Kind           EffectKind
	Probe          bool
	Harmless       bool   // a read-only script or tool, a GET, or a model
	Action         string // the script, or the request's URL
	Env            map[string]string
	Input          string            // stdin, or the request's headers and body
	Files          map[string]string // the SHA-256 of each that a script finds
}

func (n Note) String() string {
	data, err := json.Marshal(n)
	if err != nil {
		panic(fmt.Sprint("encoding a note: ", err)) // it holds only strings and numbers
	}
	return string(data)
}
