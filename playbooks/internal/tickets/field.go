package tickets

import (
	"maps"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// field sets custom fields.
type field struct{ eval.Data }

func (f *field) check(l step.Lint, _ *Step, _ *step.Traits) {
	if f == nil { // It is a key of create or find, and left out.
		return
	}
	switch n := f.Node(); {
	case !l.Data(&f.Data).Can(eval.Object):
		l.Faults.Errorf(n.Pos, "field must be a mapping, such as { Service: api }")
	case len(n.Pairs) == 2 && n.Get("name") != nil && n.Get("value") != nil:
		l.Faults.Errorf(n.Pos, `this would set two fields, "name" and "value"; `+
			"write the field's name as the key, as in { Service: api }")
	}
}

func (f *field) describe(env eval.Env) string { return "set " + f.Sketch(env) }

func (f *field) render(r *step.Renderer) run.TicketOp {
	if f == nil {
		return run.TicketOp{}
	}
	v, err := f.Value(r.Env)
	r.Keep(err)
	object, ok := v.(map[string]any)
	if !ok {
		r.Keep(step.Faultf("field must be a mapping of names to values"))
	}
	if r.Err != nil || len(object) == 0 {
		return run.TicketOp{}
	}
	values := map[string]run.JSON{}
	for name, value := range object {
		values[name] = eval.Encode(value)
	}
	return run.TicketOp{Field: values}
}

func (*field) apply(e *edit, op *run.TicketOp) string {
	var changes []string
	fields := maps.Clone(e.ticket.Fields)
	for _, name := range slices.Sorted(maps.Keys(op.Field)) {
		spelt := name
		for known := range fields {
			if Among(name, known) {
				spelt = known
			}
		}
		fields[spelt], changes = op.Field[name], append(changes, name+": "+string(op.Field[name]))
	}
	e.ticket.Fields = fields
	return strings.Join(changes, ", ")
}

func (*field) tool() tool {
	return tool{"update_ticket", "Sets custom fields, adds tags and sets the status.", "", "key fields labels status",
		func(a arguments) ops { return ops{{Field: a.Fields}, {Tag: a.Labels}, {Status: a.Status}} }}
}
