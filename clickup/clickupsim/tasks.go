package clickupsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Task is a ticket at one moment.
type Task struct {
	ID, CustomID      string
	Name, Description string
	List              string   // its home
	Locations         []string // the other lists that it is in
	Status            string
	StatusType        string
	Parent            string
	Priority          int // 1 (urgent) to 4 (low); 0 for none
	Tags              []string
	Creator           string
	Assignees         []string
	// Fields are by name: a string for text and a drop-down's option, a []string
	// for labels and user ids, a float64 or int, a bool, or a time.Time.
	Fields            map[string]any
	Attachments       []Attachment
	Checklists        []Checklist // see [Person.AddChecklist]
	Relations         []Relation  // see [Person.Block]
	Archived, Deleted bool

	Created, Updated, Closed, Done time.Time

	Start, Due time.Time
	Recurs     Recurrence // the API does not show it
}

// Attachment is a file on a task.
type Attachment struct {
	ID, Name, By string
	Date         time.Time
	Data         []byte
	Listed       int64 // the size that it is listed with, if not that of Data
}

// ticket is a task through time.
type ticket struct {
	history[Task]
	number   int        // in order of creation
	lag      float64    // its share of the index lag
	stamped  time.Time  // the latest date of anything on it
	comments []*comment // top-level, in the reverse of the order in which they are listed
}

// actor is who makes a change, and how.
type actor struct {
	user      string
	request   *Request  // nil for a person
	backdated time.Time // zero for now
}

// since returns the local time from which the actor's change has been there.
func (s *Sim) since(a actor) time.Time {
	if a.backdated.IsZero() {
		return time.Now()
	}
	return time.Now().Add(a.backdated.Sub(s.now()))
}

// stamp returns the date for a change to a ticket. Without [Switches.Ties] it is
// later than the ticket's last, even on a test's clock that stands still.
func (s *Sim) stamp(a actor, t *ticket) time.Time {
	date := cmp.Or(a.backdated, s.now()).UTC().Truncate(time.Millisecond)
	if date.After(t.stamped) {
		t.stamped = date
	} else if !s.switches.Ties && t.stamped.Sub(date) < time.Second {
		t.stamped = t.stamped.Add(time.Millisecond)
		return t.stamped
	}
	return date
}

// store makes next the state of a ticket.
func (s *Sim) store(a actor, t *ticket, next Task) {
	if t.history == nil || !next.Updated.Equal(t.latest().Updated) {
		s.index.add(next.Updated, t)
	}
	t.add(s.since(a), &next)
}

func (s *Sim) commit(a actor, t *ticket, next Task, kind Kind, detail string) {
	s.store(a, t, next)
	s.record(a, Change{Kind: kind, Detail: detail, Task: t.latest()})
}

// touched returns a ticket's state with date_updated moved on, if touch is set.
func (s *Sim) touched(a actor, t *ticket, touch bool) Task {
	next := *t.latest()
	if touch {
		next.update(s.stamp(a, t))
	}
	return next
}

func (t *Task) update(date time.Time) {
	if date.After(t.Updated) {
		t.Updated = date
	}
}

// enter puts the task in a status, as of its last update.
func (t *Task) enter(st Status) {
	t.Status, t.StatusType = st.Name, st.Type
	t.Closed = when(st.Type == "closed", t.Updated)
	t.Done = when(st.Type == "closed" || st.Type == "done", t.Updated)
}

func (s *Sim) gone(t *Task) bool { return t.Deleted || s.listByID[t.List].deleted }

func (s *Sim) liveList(id string) (*list, error) {
	if l := s.listByID[id]; l != nil && !l.deleted {
		return l, nil
	}
	return nil, errListID
}

func (s *Sim) create(a actor, task Task) (*ticket, error) {
	l, err := s.liveList(task.List)
	if err != nil {
		return nil, err
	}
	statuses, _ := s.statuses(l)
	status, ok := findStatus(statuses, cmp.Or(task.Status, statuses[0].Name))
	parent := s.byTaskID[task.Parent]
	switch {
	case strings.TrimSpace(task.Name) == "":
		return nil, errTaskName
	case !ok:
		return nil, errCreateStatus
	case task.Parent != "" && (parent == nil || parent.latest().Deleted || parent.latest().List != task.List):
		return nil, errParent
	case !s.members(task.Assignees):
		return nil, errAssignee
	case s.byTaskID[task.ID] != nil:
		return nil, invalid("the id " + task.ID + " is taken")
	}
	for name, value := range task.Fields {
		if err := l.accepts(name, value); err != nil {
			return nil, err
		}
	}

	t := &ticket{number: len(s.tickets) + 1}
	task.ID = cmp.Or(task.ID, fmt.Sprintf("86a%06x", t.number))
	t.lag = s.fate.Dice(task.ID, 0).Float64()
	task.Creator, task.Created = a.user, s.stamp(a, t)
	task.Updated = task.Created
	task.enter(status)
	task.Tags, task.Fields = with(nil, lower(task.Tags)...), maps.Clone(task.Fields)
	s.tickets, s.byTaskID[task.ID] = append(s.tickets, t), t
	if task.CustomID != "" {
		s.byCustom[task.CustomID] = t
	}
	s.commit(a, t, task, TaskCreated, task.Name)
	return t, nil
}

func (s *Sim) members(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return s.byID[id] == nil || s.byID[id].Role == Outsider })
}

func (s *Sim) setStatus(a actor, t *ticket, name string) error {
	statuses, _ := s.statuses(s.listByID[t.latest().List])
	status, ok := findStatus(statuses, name)
	if !ok {
		return errStatus
	}
	if status.Name != t.latest().Status {
		next := s.touched(a, t, true)
		next.enter(status)
		s.commit(a, t, next, StatusSet, status.Name)
		return s.recur(t)
	}
	return nil
}

// move gives a task, and its subtasks, a new home. One whose status does not
// exist there gets fallback.
func (s *Sim) move(a actor, t *ticket, to *list, fallback Status) {
	if t.latest().List == to.ID {
		return
	}
	next := s.touched(a, t, !s.switches.SilentMoves)
	next.List, next.Locations = to.ID, without(next.Locations, to.ID)
	statuses, _ := s.statuses(to)
	status, ok := findStatus(statuses, next.Status)
	if !ok {
		status = fallback
	}
	if next.Status = status.Name; status.Type != next.StatusType {
		next.enter(status)
	}
	s.commit(a, t, next, TaskMoved, to.ID)
	for _, sub := range s.subtasks(t) {
		s.move(a, sub, to, nearestStatus(statuses, sub.latest().StatusType))
	}
}

func (s *Sim) subtasks(parent *ticket) []*ticket {
	var found []*ticket
	for _, t := range s.tickets[parent.number:] {
		if task := t.latest(); task.Parent == parent.latest().ID && !task.Deleted {
			found = append(found, t)
		}
	}
	return found
}

func (s *Sim) deleteTask(a actor, t *ticket) {
	next := *t.latest()
	next.Deleted = true
	s.commit(a, t, next, TaskDeleted, "")
	for _, sub := range s.subtasks(t) {
		s.deleteTask(a, sub)
	}
}

func (s *Sim) tag(a actor, t *ticket, name string, on bool) {
	name = strings.ToLower(name)
	if slices.Contains(t.latest().Tags, name) == on {
		return
	}
	next := s.touched(a, t, !s.switches.SilentTags)
	if on {
		next.Tags = with(next.Tags, name)
		s.commit(a, t, next, Tagged, name)
	} else {
		next.Tags = without(next.Tags, name)
		s.commit(a, t, next, Untagged, name)
	}
}

func (s *Sim) assign(a actor, t *ticket, add, remove []string) error {
	if !s.members(add) {
		return errAssignee
	}
	if assignees := without(with(t.latest().Assignees, add...), remove...); !slices.Equal(assignees, t.latest().Assignees) {
		next := s.touched(a, t, true)
		next.Assignees = assignees
		s.commit(a, t, next, Assigned, strings.Join(assignees, " "))
	}
	return nil
}

// setField sets a field by name. A nil value clears it.
func (s *Sim) setField(a actor, t *ticket, name string, value any) error {
	if err := s.listByID[t.latest().List].accepts(name, value); err != nil {
		return err
	}
	next := s.touched(a, t, !s.switches.SilentFields)
	next.Fields = map[string]any{}
	maps.Copy(next.Fields, t.latest().Fields)
	if next.Fields[name] = value; value == nil {
		delete(next.Fields, name)
	}
	s.commit(a, t, next, FieldSet, name)
	return nil
}

func (s *Sim) attach(a actor, t *ticket, file Attachment) Attachment {
	file.ID, file.By, file.Date = s.uuid(), a.user, s.stamp(a, t)
	s.files[file.ID] = file
	next := *t.latest()
	next.update(when(s.switches.AttachmentsTouch, file.Date))
	next.Attachments = append(slices.Clip(next.Attachments), file)
	s.commit(a, t, next, Attached, file.Name)
	return file
}

// Task returns a task as it really is now, even if it is deleted.
func (s *Sim) Task(id string) (Task, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.byTaskID[id]; t != nil {
		return *t.latest(), true
	}
	return Task{}, false
}

// Tasks returns the tasks that are not deleted, in order of creation.
func (s *Sim) Tasks() []Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	var tasks []Task
	for _, t := range s.tickets {
		if !s.gone(t.latest()) {
			tasks = append(tasks, *t.latest())
		}
	}
	return tasks
}

// with returns a new set that also has items.
func with(set []string, items ...string) []string {
	set = slices.Clip(set)
	for _, item := range items {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

// without returns a new set that lacks items.
func without(set []string, items ...string) []string {
	return slices.DeleteFunc(slices.Clone(set), func(item string) bool { return slices.Contains(items, item) })
}

func lower(names []string) []string { return each(names, strings.ToLower) }

// each converts the items of a slice. The result is never nil, so it is never null on the wire.
func each[From, To any](items []From, convert func(From) To) []To {
	out := make([]To, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
