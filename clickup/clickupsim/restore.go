package clickupsim

import (
	"fmt"
)

// Restore brings back a task and its comments from another simulator, with their ids
// and dates, and leaves nothing in the log. The comments are those of [Sim.Comments],
// and after them those of [Sim.Replies]. Its list and people must exist.
func (s *Sim) Restore(task Task, comments []Comment) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listByID[task.List] == nil || s.byTaskID[task.ID] != nil {
		return fmt.Errorf("clickupsim: cannot restore %s: its id is taken, or there is no list %s", task.ID, task.List)
	}
	t := &ticket{number: len(s.tickets) + 1, lag: s.fate.Dice(task.ID, 0).Float64(), stamped: task.Updated}
	s.tickets, s.byTaskID[task.ID] = append(s.tickets, t), t
	s.store(actor{backdated: task.Updated}, t, task)
	for _, file := range task.Attachments {
		s.files[file.ID] = file
	}
	for _, state := range comments {
		state.Task, state.Text = task.ID, state.Blocks.String()
		c := &comment{ticket: t, posted: s.since(actor{backdated: state.Date})}
		c.add(c.posted, &state)
		s.comments[state.ID] = c
		if parent := s.comments[state.Parent]; parent != nil {
			parent.replies = append(parent.replies, c)
		} else {
			t.comments = append(t.comments, c)
		}
	}
	return nil
}
