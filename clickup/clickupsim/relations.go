package clickupsim

import (
	"cmp"
	"slices"
)

// Relation ties a task to another. Both have it.
type Relation struct {
	From, To string
	Waits    bool // From is blocked by To; otherwise they are only linked
}

// Block makes a task wait on a blocker.
func (p Person) Block(task, blocker string) {
	p.act(task, func(a actor) error { return p.sim.relate(a, Relation{task, blocker, true}) })
}

// Unblock undoes [Person.Block].
func (p Person) Unblock(task, blocker string) {
	undone := func(r Relation) bool { return r == Relation{task, blocker, true} }
	for _, id := range []string{task, blocker} {
		p.editTask(id, "relation", func(t *Task) { t.Relations = slices.DeleteFunc(slices.Clone(t.Relations), undone) })
	}
}

// relate refuses a relation that is there already. What ClickUp does then is not known.
func (s *Sim) relate(a actor, r Relation) error {
	from, fromErr := s.liveTicket(r.From)
	to, toErr := s.liveTicket(r.To)
	if fromErr != nil || toErr != nil {
		return errNoAccess
	}
	has := from.latest().Relations
	if from == to || slices.Contains(has, r) || slices.Contains(has, Relation{r.To, r.From, r.Waits}) {
		return invalid("The tasks cannot be related in this way")
	}
	for _, t := range []*ticket{from, to} {
		next := s.touched(a, t, !s.switches.SilentFields)
		next.Relations = append(slices.Clip(next.Relations), r)
		s.commit(a, t, next, TaskEdited, "relation")
	}
	return nil
}

func (s *Sim) postLink(x *exchange) (any, error) {
	if err := s.relate(x.actor(), Relation{From: x.Task, To: x.params["other"]}); err != nil {
		return nil, err
	}
	return object{"task": s.wireRow(x, x.ticket.latest())}, nil
}

func (s *Sim) postDependency(x *exchange) (any, error) {
	var body struct {
		On string `json:"depends_on"`
		Of string `json:"dependency_of"`
	}
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	if (body.On == "") == (body.Of == "") {
		return nil, invalid("Exactly one of depends_on and dependency_of is required")
	}
	return object{}, s.relate(x.actor(), Relation{cmp.Or(body.Of, x.Task), cmp.Or(body.On, x.Task), true})
}

// wireRelations returns a task's dependencies, or else its links.
func (s *Sim) wireRelations(t *Task, waits bool) []object {
	all := []object{}
	for _, r := range t.Relations {
		w := object{"task_id": r.From, "date_created": date(t.Created), "userid": t.Creator}
		switch {
		case r.Waits != waits || s.byTaskID[r.From].latest().Deleted || s.byTaskID[r.To].latest().Deleted:
			continue
		case waits:
			w["depends_on"], w["type"] = r.To, 1
		default:
			w["link_id"] = r.To
		}
		all = append(all, w)
	}
	return all
}
