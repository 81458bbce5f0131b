package clickupsim

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

func (s *Sim) getTask(x *exchange) (any, error) { return s.wireWhole(x, x.state), nil }

// taskBody is what creating and updating a task have in common.
type taskBody struct {
	Name, Description, Status *string
	Markdown                  *string `json:"markdown_content"`
	Archived                  *bool

	Priority   clearable `json:"priority"`
	Due        clearable `json:"due_date"`
	DueHasTime bool      `json:"due_date_time"`
}

// clearable is a number that can be absent, or null for 0.
type clearable struct {
	given bool
	value int64
}

func (c *clearable) UnmarshalJSON(data []byte) error {
	c.given = true
	return json.Unmarshal(data, &c.value)
}

// apply sets the parts that cannot be wrong, and reports whether there were any. It takes a
// blank, and not an empty text, to clear the description.
func (b taskBody) apply(t *Task, by *User) bool {
	description := *cmp.Or(b.Markdown, b.Description, new(""))
	t.Name, t.Archived = *cmp.Or(b.Name, &t.Name), *cmp.Or(b.Archived, &t.Archived)
	if description != "" {
		t.Description = when(description != " ", description)
	}
	if b.Priority.given {
		t.Priority = int(b.Priority.value)
	}
	if b.Due.given {
		t.Due = when(b.Due.value != 0, time.UnixMilli(b.Due.value).UTC())
		if !b.DueHasTime && !t.Due.IsZero() {
			t.Due = by.Day(t.Due)
		}
	}
	return b.Name != nil || description != "" || b.Archived != nil || b.Priority.given || b.Due.given
}

func (s *Sim) postTask(x *exchange) (any, error) {
	var body struct {
		taskBody
		Parent    string
		Tags      []string
		Assignees []json.Number
		Fields    []fieldBody `json:"custom_fields"`
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	task := Task{
		List: x.list.ID, Status: *cmp.Or(body.Status, new("")), Parent: body.Parent,
		Tags: body.Tags, Assignees: with(nil, each(body.Assignees, json.Number.String)...),
		Fields: when(body.Fields != nil, map[string]any{}),
	}
	body.apply(&task, s.byID[x.User])
	for _, value := range body.Fields {
		f, err := x.list.fieldByID(value.ID)
		if err == nil {
			task.Fields[f.Name], err = s.written(x, f, value, nil)
		}
		if err != nil {
			return nil, err
		}
	}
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
	if next := *t.latest(); body.apply(&next, s.byID[x.User]) {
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
