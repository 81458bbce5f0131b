package check

import (
	"math"
	"net/http"
	"slices"

	"docket/clickup/clickupsim"
)

// Predecessor labels what an earlier docket has left in the workspace.
const Predecessor = "predecessor"

// unlogged stands for the number of a predecessor's request.
const unlogged = math.MaxInt32

// Past is a workspace as an earlier docket has left it.
type Past struct {
	Playbooks []string             `json:",omitempty"`
	Tasks     []clickupsim.Task    `json:",omitempty"` // the home first
	Comments  []clickupsim.Comment `json:",omitempty"` // oldest first
}

// Notes returns a note for each part of the past, so that each has a moment of its own.
// An empty one ends them.
func (p Past) Notes() []Note {
	notes := []Note{{Kind: Inherited, Past: &Past{Playbooks: p.Playbooks}}}
	for i := range p.Tasks {
		notes = append(notes, Note{Kind: Inherited, Past: &Past{Tasks: p.Tasks[i : i+1]}})
	}
	for i := range p.Comments {
		notes = append(notes, Note{Kind: Inherited, Past: &Past{Comments: p.Comments[i : i+1]}})
	}
	return append(notes, Note{Kind: Inherited})
}

// inherit reads a part of the past as the change that would have made it. Only its last
// state is known, so nothing up to its end is judged.
func (h *History) inherit(c change, p *Past) {
	h.inherited = c.Moment
	if p == nil {
		h.interruptAll(c.Moment)
		return
	}
	for _, source := range p.Playbooks {
		old := readPlaybook(source)
		old.others = h.playbook
		h.unsteady[old.Name] = h.unsteady[old.Name] || h.playbook(Ref{Name: old.Name, Version: old.Version}) == nil
		h.offers = slices.Insert(h.offers, 0, old) // It is published, whatever the folder has now.
	}
	for _, task := range p.Tasks {
		c.Kind, c.Task, c.At = clickupsim.TaskCreated, &task, task.Created
		if !h.booted.Happened() {
			h.booted = c.Moment
		}
		h.readChange(c)
		for i := range task.Attachments {
			c.Task = &clickupsim.Task{ID: task.ID, Attachments: task.Attachments[:i+1]}
			h.readAttachment(c)
		}
	}
	for _, comment := range p.Comments {
		comment.Text = comment.Blocks.String()
		c.Kind, c.Comment, c.At, c.By = clickupsim.Commented, &comment, comment.Date, comment.Author
		c.Task = h.tickets[comment.Task].current()
		if _, err := h.decode(c); err == nil {
			c.Request = unlogged
		}
		h.readChange(c)
	}
}

// interruptAll adds a call for each effect that the records have in flight. It has died with its docket.
func (h *History) interruptAll(at moment) {
	for _, c := range h.runs {
		r := c.last().Run
		for _, s := range r.Steps {
			if s.Effect != "" {
				e := Effect{Key: s.Effect, Run: r.ID, Step: s.Path, Playbook: r.Playbook}
				c.calls = append(c.calls, &Call{Effect: e, Daemon: Predecessor, Began: at, Ended: at, Outcome: Killed})
			}
		}
	}
}

// unloggedRequest returns the request that a predecessor's change must have had.
func unloggedRequest(c change) clickupsim.Request {
	return clickupsim.Request{Conn: Predecessor, Sent: c.Moment, Handled: c.Moment, Answered: c.Moment, Told: http.StatusOK}
}
