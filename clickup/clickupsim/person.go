package clickupsim

import (
	"fmt"
	"slices"
	"time"
)

// Person is a user at work in ClickUp's own interface. A person may do anything
// to anything, and no fault or rate limit gets in the way.
//
// An action that cannot be done, such as a drag to a status that does not exist,
// is a mistake in the caller and panics. [Person.Or] changes that.
type Person struct {
	User
	sim       *Sim
	backdated time.Time
	refused   func(error)
}

// At returns the same person acting at an earlier time on ClickUp's clock.
func (p Person) At(date time.Time) Person {
	p.backdated = date
	return p
}

// Or returns the same person, whose impossible actions call refused and do nothing.
func (p Person) Or(refused func(error)) Person {
	p.refused = refused
	return p
}

func (p Person) act(on string, action func(actor) error) {
	var err error
	p.sim.locked(func() { err = action(actor{user: p.ID, backdated: p.backdated}) })
	if err == nil {
		return
	}
	err = fmt.Errorf("clickupsim: %s on %q: %w", p.Name, on, err)
	if p.refused == nil {
		panic(err)
	}
	p.refused(err)
}

func (s *Sim) liveTicket(id string) (*ticket, error) {
	if t := s.byTaskID[id]; t != nil && !s.gone(t.latest()) {
		return t, nil
	}
	return nil, errTaskDeleted
}

func (p Person) onTask(id string, action func(actor, *ticket) error) {
	p.act(id, func(a actor) error {
		t, err := p.sim.liveTicket(id)
		if err != nil {
			return err
		}
		return action(a, t)
	})
}

// editTask changes a task in a way that cannot fail.
func (p Person) editTask(id, detail string, edit func(*Task)) {
	p.onTask(id, func(a actor, t *ticket) error {
		next := p.sim.touched(a, t, true)
		edit(&next)
		p.sim.commit(a, t, next, TaskEdited, detail)
		return nil
	})
}

func (p Person) onComment(id string, action func(actor, *comment) error) {
	p.act(id, func(a actor) error {
		c := p.sim.comments[id]
		if c == nil || c.latest().Deleted || p.sim.gone(c.ticket.latest()) {
			return errCommentGone
		}
		return action(a, c)
	})
}

// Create creates a task and returns its id. It needs List and Name; creator and
// dates come from the person.
func (p Person) Create(task Task) (id string) {
	p.act(task.List, func(a actor) error {
		t, err := p.sim.create(a, task)
		if err == nil {
			id = t.latest().ID
		}
		return err
	})
	return id
}

// Drag moves a task to another column.
func (p Person) Drag(task, status string) {
	p.onTask(task, func(a actor, t *ticket) error { return p.sim.setStatus(a, t, status) })
}

// Move gives a task another home. If its status does not exist there, it gets
// the first of the same type, or else the first.
func (p Person) Move(task, list string) {
	p.onTask(task, func(a actor, t *ticket) error {
		to, err := p.sim.liveList(list)
		if err != nil {
			return err
		}
		statuses, _ := p.sim.statuses(to)
		p.sim.move(a, t, to, nearestStatus(statuses, t.latest().StatusType))
		return nil
	})
}

// Share adds a task to a list that is not its home.
func (p Person) Share(task, list string) {
	p.onTask(task, func(a actor, t *ticket) error {
		if _, err := p.sim.liveList(list); err != nil {
			return err
		}
		next := p.sim.touched(a, t, !p.sim.switches.SilentMoves)
		next.Locations = without(with(next.Locations, list), next.List)
		p.sim.commit(a, t, next, TaskEdited, "locations")
		return nil
	})
}

// Rename changes a task's name.
func (p Person) Rename(task, name string) { p.editTask(task, "name", func(t *Task) { t.Name = name }) }

// Describe changes a task's description.
func (p Person) Describe(task, text string) {
	p.editTask(task, "description", func(t *Task) { t.Description = text })
}

// Prioritise sets a task's priority, from 1 (urgent) to 4, or 0 for none.
func (p Person) Prioritise(task string, priority int) {
	p.editTask(task, "priority", func(t *Task) { t.Priority = priority })
}

// Archive archives a task, or restores it.
func (p Person) Archive(task string, archived bool) {
	p.editTask(task, "archived", func(t *Task) { t.Archived = archived })
}

// LogTime changes a task's date_updated and nothing else that is simulated.
func (p Person) LogTime(task string) { p.editTask(task, "time", func(*Task) {}) }

// Assign adds assignees, by id.
func (p Person) Assign(task string, users ...string) {
	p.onTask(task, func(a actor, t *ticket) error { return p.sim.assign(a, t, users, nil) })
}

// Tag adds a tag.
func (p Person) Tag(task, tag string) {
	p.onTask(task, func(a actor, t *ticket) error { p.sim.tag(a, t, tag, true); return nil })
}

// Untag removes a tag.
func (p Person) Untag(task, tag string) {
	p.onTask(task, func(a actor, t *ticket) error { p.sim.tag(a, t, tag, false); return nil })
}

// SetField sets a custom field to a value as in [Task.Fields]. Nil clears it.
func (p Person) SetField(task, name string, value any) {
	p.onTask(task, func(a actor, t *ticket) error { return p.sim.setField(a, t, name, value) })
}

// Attach uploads a file and returns its id.
func (p Person) Attach(task, name string, data []byte) (id string) {
	return p.AttachListed(task, name, data, 0)
}

// AttachListed attaches a file that is listed with another size than it has, so that a
// huge one takes no memory.
func (p Person) AttachListed(task, name string, data []byte, size int64) (id string) {
	p.onTask(task, func(a actor, t *ticket) error {
		id = p.sim.attach(a, t, Attachment{Name: name, Data: data, Listed: size}).ID
		return nil
	})
	return id
}

// DeleteAttachment deletes a file, which only a person can.
func (p Person) DeleteAttachment(task, id string) {
	p.onTask(task, func(a actor, t *ticket) error {
		i := slices.IndexFunc(t.latest().Attachments, func(f Attachment) bool { return f.ID == id })
		if i < 0 {
			return invalid("no attachment " + id)
		}
		next := p.sim.touched(a, t, p.sim.switches.AttachmentsTouch)
		next.Attachments = slices.Concat(next.Attachments[:i], next.Attachments[i+1:])
		delete(p.sim.files, id)
		p.sim.commit(a, t, next, Detached, id)
		return nil
	})
}

// Delete deletes a task and its subtasks.
func (p Person) Delete(task string) {
	p.onTask(task, func(a actor, t *ticket) error { p.sim.deleteTask(a, t); return nil })
}

// Duplicate copies a task and returns the copy's id.
func (p Person) Duplicate(task string) (id string) {
	p.onTask(task, func(a actor, t *ticket) error {
		state := *t.latest()
		state.ID, state.CustomID, state.Checklists = "", "", nil
		twin, err := p.sim.create(a, state)
		if err != nil {
			return err
		}
		id = twin.latest().ID
		p.sim.copyChecklists(a, t, twin)
		return p.sim.copyComments(t, twin)
	})
	return id
}

// Merge merges a task into another, which deletes it.
func (p Person) Merge(task, into string) {
	p.onTask(task, func(a actor, t *ticket) error {
		target, err := p.sim.liveTicket(into)
		if err != nil {
			return err
		}
		p.sim.deleteTask(a, t)
		p.sim.commit(a, target, p.sim.touched(a, target, true), TaskEdited, "merged")
		return p.sim.copyComments(t, target)
	})
}

// Comment types a plain comment and returns its id.
func (p Person) Comment(task, text string) string { return p.CommentRich(task, Typed(text)) }

// CommentRich posts a comment made of parts and returns its id.
func (p Person) CommentRich(task string, parts ...Blocks) (id string) {
	p.onTask(task, func(a actor, t *ticket) error {
		c, err := p.sim.post(a, t, nil, composed(parts))
		id = c.ID
		return err
	})
	return id
}

// Reply types a plain reply in a comment's thread and returns its id.
func (p Person) Reply(comment, text string) string { return p.ReplyRich(comment, Typed(text)) }

// ReplyRich posts a reply made of parts and returns its id.
func (p Person) ReplyRich(to string, parts ...Blocks) (id string) {
	p.onComment(to, func(a actor, parent *comment) error {
		c, err := p.sim.post(a, parent.ticket, parent, composed(parts))
		id = c.ID
		return err
	})
	return id
}

// Edit replaces anyone's comment with plain text.
func (p Person) Edit(comment, text string) { p.EditRich(comment, Typed(text)) }

// EditRich replaces anyone's comment. [Blocks.Replace] changes a part of one.
func (p Person) EditRich(id string, parts ...Blocks) {
	p.onComment(id, func(a actor, c *comment) error { return p.sim.edit(a, c, composed(parts)) })
}

// DeleteComment deletes anyone's comment, and its thread.
func (p Person) DeleteComment(id string) {
	p.onComment(id, func(a actor, c *comment) error { p.sim.deleteComment(a, c); return nil })
}

// React puts a thumbs-up on a comment.
func (p Person) React(id string) {
	p.onComment(id, func(a actor, c *comment) error {
		next := *c.latest()
		next.Reactions = append(slices.Clip(next.Reactions), Reaction{"1F44D", a.user, p.sim.stamp(a, c.ticket)})
		p.sim.revise(a, c, next, Reacted, p.sim.switches.ReactionsTouch)
		return nil
	})
}
