package clickupsim

import (
	"cmp"
	"encoding/json"
	"slices"
)

func (s *Sim) getTask(x *exchange) (any, error) { return s.wireWhole(x, x.state), nil }

// taskBody is what creating and updating a task have in common.
type taskBody struct {
	Name, Description, Status *string
	Markdown                  *string `json:"markdown_content"`
	Priority                  *int
	Archived                  *bool
}

// apply sets the parts that cannot be wrong, and reports whether there were any.
func (b taskBody) apply(t *Task) bool {
	description := cmp.Or(b.Markdown, b.Description)
	t.Name, t.Description = *cmp.Or(b.Name, &t.Name), *cmp.Or(description, &t.Description)
	t.Priority, t.Archived = *cmp.Or(b.Priority, &t.Priority), *cmp.Or(b.Archived, &t.Archived)
	return b.Name != nil || description != nil || b.Priority != nil || b.Archived != nil
}

func (s *Sim) postTask(x *exchange) (any, error) {
	var body struct {
		taskBody
		Parent    string
		Tags      []string
		Assignees []json.Number
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	task := Task{
		List: x.list.ID, Status: *cmp.Or(body.Status, new("")), Parent: body.Parent,
		Tags: body.Tags, Assignees: with(nil, each(body.Assignees, json.Number.String)...),
	}
	body.apply(&task)
	t, err := s.create(x.actor(), task)
	if err != nil {
		return nil, err
	}
	x.Task = t.latest().ID
	return s.wireRow(x, t.latest()), nil
}

// setChange is how the API takes an edit of a set of users.
type setChange struct{ Add, Rem []json.Number }

func (c setChange) ids() (add, remove []string) {
	return each(c.Add, json.Number.String), each(c.Rem, json.Number.String)
}

// putTask ignores tags, as ClickUp does.
func (s *Sim) putTask(x *exchange) (any, error) {
	t := x.ticket
	var body struct {
		taskBody
		Assignees setChange
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	add, remove := body.Assignees.ids()
	if !s.members(add) { // before anything is applied
		return nil, errAssignee
	}
	if body.Status != nil {
		if err := s.setStatus(x.actor(), t, *body.Status); err != nil {
			return nil, err
		}
	}
	if err := s.assign(x.actor(), t, add, remove); err != nil {
		return nil, err
	}
	if next := *t.latest(); body.apply(&next) {
		next.update(s.stamp(x.actor(), t))
		s.commit(x.actor(), t, next, TaskEdited, "details")
	}
	reply := *t.latest()
	if body.Status != nil && reply.Recurs == Reopens && !s.switches.RepliesReopened {
		statuses, _ := s.statuses(s.listByID[reply.List])
		status, _ := findStatus(statuses, *body.Status)
		reply.enter(status)
	}
	return s.wireWhole(x, &reply), nil
}

func (s *Sim) removeTask(x *exchange) (any, error) {
	s.deleteTask(x.actor(), x.ticket)
	return nil, nil
}

func (s *Sim) changeTag(x *exchange) (any, error) {
	if s.switches.TagsForbidden {
		return nil, errForbidden
	}
	s.tag(x.actor(), x.ticket, x.params["tag"], x.Op == OpTag)
	return object{}, nil
}

func (s *Sim) putHomeList(x *exchange) (any, error) {
	t, state, to := x.ticket, x.state, x.list
	var body struct {
		Mappings []struct {
			From string `json:"source_status_id"`
			To   string `json:"destination_status_id"`
		} `json:"status_mappings"`
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	_, fromGroup := s.statuses(s.listByID[state.List])
	statuses, toGroup := s.statuses(to)
	status, ok := findStatus(statuses, state.Status)
	for _, m := range body.Mappings {
		i := slices.IndexFunc(statuses, func(st Status) bool { return s.statusID(toGroup, st.Name) == m.To })
		if !ok && i >= 0 && m.From == s.statusID(fromGroup, state.Status) {
			status, ok = statuses[i], true
		}
	}
	if !ok {
		return nil, errMapping
	}
	s.move(x.actor(), t, to, status)
	return object{"data": object{"task_id": state.ID, "new_list_id": to.ID}}, nil
}
