package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"docket/clickup/clickupsim"
)

// Rank orders the records of a run.
type Rank struct{ Epoch, Seq int }

// Compare returns a negative number if o outranks r.
func (r Rank) Compare(o Rank) int {
	return cmp.Or(cmp.Compare(r.Epoch, o.Epoch), cmp.Compare(r.Seq, o.Seq))
}

// Payload is what the checker reads of a sentinel.
type Payload struct {
	Rank
	Answers []string
	Run     *Run
	Spilled map[string]struct{ SHA256 string }
	Packed  *Packed
	Seen    struct{ Playbook string }
	Folded  *struct{ Run string }
	Spent   bool
	Topic   string
	Effect  string
	Order   *struct{ Playbook, Text string }
	Copy    *struct {
		ID, Secret string
		By         struct{ ID string }
	}
	Home   *Home
	Sealed []byte
}

// Home is the payload of a record on the home ticket.
type Home struct {
	Lease *struct{ Host string }
	Root  *struct {
		Watermark time.Time
		Layouts   map[string]layout
		Paused    bool
		Grants    bool // it lists every holder of a lock
	}
	Piece *struct {
		Index, Of int
		Data      []byte
	}
	Shard *struct {
		Of      int
		Tickets map[string]struct{ Runs []Listing }
	}
}

// Listing is the checkpoint's entry for a run.
type Listing struct {
	Rank
	ID, Lock string
}

// Record is one write of docket's that reached a comment.
type Record struct {
	Payload
	Change clickupsim.Change
	Text   string // what people read above the sentinel

	plain  []byte            // the payload, decrypted if it was sealed
	sealed bool              // whether it was
	erased clickupsim.Moment // when a person removed it
}

// Ticket returns the id of the ticket that the record is on.
func (r *Record) Ticket() string { return r.Change.Comment.Task }

// Ref names a version of a playbook.
type Ref struct{ Name, Version, Digest string }

// Run is a snapshot of a run.
type Run struct {
	ID       string
	Number   int
	Playbook Ref
	State    string
	Progress string
	Event    struct {
		Type string
		At   time.Time
		By   struct{ ID string }
	}
	Chain struct {
		Head      string
		Playbooks []string
	}
	Rerun *struct{ Of int }

	DryRun, Confidential, Disowned bool

	Steps         []Step
	Lock          string
	Locked        bool
	Held          string
	Halt, Failure *struct{ Step, Reason string }

	Ending   struct{ State string }
	Rewinds  int // how often it was retried after onFailure or finally steps
	Watch    struct{ Holds bool }
	UndoneBy string
	History  Remembered
}

// Step is the state of one step in a snapshot.
type Step struct {
	Path, Status, Note string
	Attempt            int
	Started            time.Time
	Output             json.RawMessage // nil if it is in an attachment
	Effect             string          // the key of its effect in flight
	Wait               *Wait
	Described          bool // a dry run left it out
	Taken              struct {
		Run int    // whose result it has
		If  string // set while that may yet turn out not to hold
	}
	Rounds  Rounds
	Stored  Stored
	Cursor  struct{ Stage string }
	Trouble struct{ Resume struct{ Stage string } }
}

// Wait is what a step waits for.
type Wait struct {
	For, Question        string
	Given                []struct{ ID string }
	Tickets              []string
	Files                []File
	Asked, Until, Remind time.Time
	Escalation           struct {
		At   time.Time
		Told bool
	}
}

func (w *Wait) asks() bool { return w != nil && (w.For == "approval" || w.For == "answer") }

// due reports whether a deadline of the wait has come by t.
func (w *Wait) due(t time.Time) bool {
	come := func(at time.Time) bool { return !at.IsZero() && !at.After(t) }
	return w != nil && (come(w.Until) || come(w.Remind) || come(w.Escalation.At) && !w.Escalation.Told)
}

// Ended reports whether the run is over.
func (r *Run) Ended() bool {
	return slices.Contains([]string{"succeeded", "failed", "rejected", "cancelled"}, r.State)
}

// Step returns the step with the given path, or the zero Step.
func (r *Run) Step(path string) Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Path == path }); i >= 0 {
		return r.Steps[i]
	}
	return Step{}
}

func (r *Run) inFlight(key string) bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Effect == key })
}

func (r *Run) busy() bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Effect != "" })
}

func (r *Run) String() string {
	return fmt.Sprintf("run %d of %s (%s)", r.Number, r.Playbook.Name, r.ID)
}

// decode reads the record in a comment that docket has just written.
func (h *History) decode(c clickupsim.Change) (*Record, error) {
	text, sentinel := cut(Unlinked(c.Comment))
	r := &Record{Change: c, Text: text}
	var err error
	if r.plain, err = h.keys.verify(c.Comment.Task, sentinel); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(r.plain, &r.Payload); err != nil {
		return nil, err
	}
	if r.sealed = r.Sealed != nil; r.sealed {
		if r.plain, err = h.keys.decrypt(r.Sealed); err != nil {
			return nil, err
		}
		if err := json.Unmarshal(r.plain, &r.Payload); err != nil {
			return nil, err
		}
	}
	for name, blob := range r.Spilled {
		content, ok := h.blobs[blob.SHA256]
		if !ok && r.Packed == nil {
			return nil, fmt.Errorf("it names an attachment for %q that was not uploaded before it", name)
		}
		if name == "run" {
			var whole Payload
			if err := json.Unmarshal(content, &whole); err != nil {
				return nil, err
			}
			r.Run, r.Packed = whole.Run, whole.Packed
		}
	}
	if r.Packed != nil {
		return r, h.unpack(r.Run, r.Packed)
	}
	return r, nil
}
