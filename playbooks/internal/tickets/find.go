package tickets

import (
	"cmp"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

var _ = []reader{new(find), new(get), new(runs)}

// find searches for tickets.
type find struct {
	Lists     *eval.Data     `yaml:"list" help:"One or more lists. By default, that of the run's ticket."`
	Status    *eval.Data     `yaml:"status" help:"One or more statuses."`
	Tags      *eval.Data     `yaml:"tag" help:"One or more tags."`
	Assignee  *eval.Template `yaml:"assignee" help:"A person that they are assigned to. Without list, all lists are then searched."`
	Parent    *eval.Template `yaml:"parent" help:"The ticket that they are subtasks of. Without list, its list is searched."`
	Text      *eval.Template `yaml:"text" help:"Words that must all be in the title or the description, in any case."`
	DueBefore *eval.Template `yaml:"dueBefore" help:"A day such as 2027-03-31, a time, or a duration from now such as 3d."`
	Field     *field         `yaml:"field" help:"The values of custom fields, by name. null finds those without one."`
	Closed    bool           `yaml:"closed" help:"Whether closed tickets count."`
	Limit     int            `yaml:"limit" min:"1" help:"The most tickets to return."`
}

func (f *find) check(l step.Lint, s *Step, traits *step.Traits) {
	l.Data(f.Lists)
	l.Data(f.Status)
	l.Data(f.Tags)
	l.Templates(f.Assignee, f.Parent, f.Text)
	dueBefore.check(l, f.DueBefore)
	f.Field.check(l, s, traits)
	if f.Limit > run.MaxItems {
		l.Faults.Errorf(l.Pos, "find returns at most %d tickets; lower its limit", run.MaxItems)
	}
	traits.Output = eval.TypeFor[[]run.Ticket]()
}

func (*find) describe(eval.Env) string { return "find tickets" }

func (f *find) render(r *step.Renderer) run.TicketOp {
	filter := func(key string, data *eval.Data) []string {
		list := r.Names(key, data)
		if data != nil && len(list) == 0 {
			r.Keep(step.Faultf("%s is an empty list, which would find every ticket", key))
		}
		return list
	}
	return run.TicketOp{Find: &run.Search{
		Lists: filter("list", f.Lists), Statuses: filter("status", f.Status), Tags: filter("tag", f.Tags),
		Assignee: r.Line("assignee", f.Assignee), Closed: f.Closed,
		Parent: ticketID(r, "parent", f.Parent), Text: r.Line("text", f.Text),
		DueBefore: dueBefore.render(r, f.DueBefore), Field: f.Field.render(r).Field,
		Limit: cmp.Or(f.Limit, run.MaxItems+1), // One more tells that there are too many.
	}}
}

// tooMany returns an error if the step is a search, and has found more than it may.
func (f *find) tooMany(output any) error {
	if found, _ := output.([]any); f == nil || len(found) <= run.MaxItems {
		return nil
	}
	const advice = "narrow the search, or give it a limit to take only some"
	return step.Faultf("more than %d tickets match; %s", run.MaxItems, advice)
}

func (*find) read(b Board, op *run.TicketOp) (Applied, error) {
	s := *op.Find
	if s.Parent != "" {
		s.Parent = b.Ticket(s.Parent).ID
	}
	if len(s.Lists) == 0 && (s.Assignee == "" || s.Parent != "") {
		s.Lists = []string{b.Ticket(s.Parent).List.ID}
	}
	wanted := func(tag string) bool { return Among(tag, s.Tags...) }
	meant := func(p run.Person) bool { return p.In([]string{s.Assignee}) }
	found := slices.DeleteFunc(b.All(), func(t run.Ticket) bool {
		listed := len(s.Lists) == 0 || Among(t.List.ID, s.Lists...) || Among(t.List.Name, s.Lists...)
		tagged := len(s.Tags) == 0 || slices.ContainsFunc(t.Tags, wanted)
		standing := Among(t.Status, s.Statuses...) || len(s.Statuses) == 0 && (s.Closed || !t.Closed)
		assigned := s.Assignee == "" || slices.ContainsFunc(t.Assignees, meant)
		return !listed || !tagged || !standing || !assigned || !s.Admits(t)
	})
	if s.Limit > 0 && len(found) > s.Limit {
		found = found[:s.Limit]
	}
	return Applied{Output: found}, nil
}

func (*find) tool() tool {
	const most = 50 // A model cannot be shown many more.
	one := func(name string) []string {
		return slices.DeleteFunc([]string{name}, func(s string) bool { return s == "" })
	}
	return tool{"find_tickets", "Finds tickets, by default in the list of this run's ticket.",
		"", "list status labels closed text parent", func(a arguments) ops {
			return ops{{Find: &run.Search{
				Lists: one(a.List), Statuses: one(a.Status), Tags: a.Labels, Closed: a.Closed, Limit: most,
				Text: a.Text, Parent: a.Parent,
			}}}
		}}
}

// get reads one ticket.
type get struct{}

func (*get) read(b Board, op *run.TicketOp) (Applied, error) {
	return Applied{Output: *b.Ticket(op.ID)}, nil
}

func (*get) tool() tool {
	return tool{"get_ticket", "Reads a ticket.", "", "key", func(arguments) ops { return ops{{Get: true}} }}
}

// runs lists where the runs of all tickets stand for one person.
type runs struct{ eval.Template }

func (t *runs) check(l step.Lint, _ *Step, traits *step.Traits) {
	l.Template(&t.Template)
	traits.Output = eval.TypeFor[[]run.Standing]()
}

func (t *runs) describe(env eval.Env) string { return "list the runs for " + t.Sketch(env) }

func (t *runs) render(r *step.Renderer) run.TicketOp {
	return run.TicketOp{Runs: r.Line("runs", &t.Template)}
}

// read finds none, since no other run is open in memory.
func (*runs) read(Board, *run.TicketOp) (Applied, error) {
	return Applied{Output: []run.Standing{}}, nil
}
