package tickets

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// This file says what a step would do to the run's own ticket, for a shadow run to store
// and docket compare to hold against what people did. A row's part is the first of its changes.

var ownTicket = lazy.Regexp(`^\{\{\s*ticket(\.id|\.url)?\s*\}\}$`)

// edits returns an edit for each of the step's operations that changes a part of its own ticket.
func (s *Step) edits(l step.Lint) (edits []step.Edit) {
	if s.ID != nil && !ownTicket.MatchString(s.ID.String()) {
		return nil
	}
	l.Faults = new(strict.Faults) // They have been reported.
	for _, r := range table {
		o := s.operation(r)
		if o == nil || r.Tag.Get("changes") == "" {
			continue
		}
		var e step.Edit
		l.Read = func(path eval.Path, _ strict.Pos) { e.Paths = append(e.Paths, path) }
		o.check(l, s, &step.Traits{Output: eval.ObjectOf(map[string]*eval.Type{})})
		e.Possible = r.possible(o, l)
		e.Render = func(env eval.Env) ([]run.Change, error) {
			renderer := &step.Renderer{Env: env}
			op := o.render(renderer)
			return r.changes(&op), renderer.Err
		}
		edits = append(edits, e)
	}
	return edits
}

// change returns the row's change with a value, or with none for nil.
func (r row) change(value run.JSON) run.Change {
	part, _, _ := strings.Cut(r.Tag.Get("changes"), " ")
	return run.Change{Part: run.Part(part), Remove: strings.HasPrefix(r.Name, "Un"), Value: value}
}

// valued is a [run.TicketEdit] that names what it adds to its part of a ticket.
type valued interface{ values() []string }

// changes returns what an operation of the row comes to.
func (r row) changes(op *run.TicketOp) (all []run.Change) {
	var value any = op.Edit
	if field := reflect.ValueOf(op).Elem().FieldByName(r.Name); field.IsValid() {
		value = field.Interface()
	} else if edit, ok := value.(valued); ok {
		value = edit.values()
	}
	switch v := value.(type) {
	case run.TicketEdit:
		all = append(all, r.change(nil))
	case string:
		all = append(all, r.change(eval.Encode(v)))
	case []string:
		for _, name := range v {
			all = append(all, r.change(eval.Encode(name)))
		}
	case *run.Details:
		for _, d := range detailsOf(v) {
			all = append(all, run.Change{Part: run.Part(d.key), Value: eval.Encode(*d.value)})
		}
	case map[string]run.JSON:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			all = append(all, run.Change{Part: run.PartField, Name: name, Value: v[name]})
		}
	}
	return all
}

// possible returns the changes that an operation of the row can come to in any run.
func (r row) possible(o operation, l step.Lint) (all []run.Change) {
	var values []any
	switch o := o.(type) {
	case *details:
		for _, d := range detailsOf(o.render(new(step.Renderer)).Details) {
			all = append(all, run.Change{Part: run.Part(d.key)})
		}
	case *field:
		for _, pair := range o.Node().Pairs {
			all = append(all, run.Change{Part: run.PartField, Name: pair.Key.Text})
		}
	case listed:
		values = o.choices(l)
	}
	for _, v := range values {
		all = append(all, r.change(eval.Encode(eval.Text(v))))
	}
	if all == nil {
		return []run.Change{r.change(nil)}
	}
	return all
}

// listed is an operation that may know all the names that it can come to. If not, it returns nil.
type listed interface{ choices(step.Lint) []any }

func (n *names) choices(l step.Lint) []any  { return choices(l, &n.Data) }
func (a *assign) choices(l step.Lint) []any { return choices(l, &a.Data) }

func (t *line) choices(l step.Lint) []any {
	if text, ok := t.Literal(); ok {
		return []any{text}
	}
	return enum(l.Template(&t.Template))
}

func choices(l step.Lint, data *eval.Data) (all []any) {
	literals := step.Literals(data)
	if len(literals) < max(len(data.Node().Items), 1) {
		return enum(l.Data(data))
	}
	for _, name := range literals {
		all = append(all, name.Value)
	}
	return all
}

// enum returns the only values that a type, or each of its items, can have.
func enum(t *eval.Type) []any {
	switch {
	case t == nil:
		return nil
	case t.Kinds == eval.List:
		return enum(t.Elem)
	}
	return t.Enum
}
