package tickets

import (
	"cmp"
	"maps"
	"reflect"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// operations returns those that the step has, and the row of one that must be alone.
func (s *Step) operations() (given []operation, loner row) {
	for _, r := range table {
		o := s.operation(r)
		if o == nil {
			continue
		}
		given = append(given, o)
		if r.Tag.Get("alone") != "" {
			loner = r
		}
	}
	return given, loner
}

// operation returns that of a row, or nil if the step does not have it.
func (s *Step) operation(r row) operation {
	v := reflect.ValueOf(s).Elem().FieldByIndex(r.Index)
	if v.IsZero() {
		return nil
	}
	return reflect.Indirect(v).Addr().Interface().(operation)
}

// Check implements [step.Kind].
func (s *Step) Check(l step.Lint) step.Traits {
	if id := l.Template(s.ID); id != nil && id.Kinds == eval.List {
		l.Faults.Errorf(s.ID.Pos(), "id %s", oneTicket)
	}
	text := eval.Is(eval.String)
	receipt := eval.ObjectOf(map[string]*eval.Type{"id": text, "url": text})
	traits := step.Traits{Access: step.Writes, Bookkeeping: true, Output: receipt, Edits: s.edits(l)}
	given, loner := s.operations()
	for _, o := range given {
		o.check(l, s, &traits)
		if _, reads := o.(reader); reads {
			traits.Access = step.Reads
		}
	}
	switch alone := loner.Tag.Get("alone"); {
	case len(given) == 0:
		l.Faults.Errorf(l.Pos, "this ticket step does nothing; give it %s", strict.Or(strict.Keys[Step]()[1:]))
	case alone == "with id" && len(given) > 1:
		l.Faults.Errorf(l.Pos, "%s reads, and needs a step of its own", loner.Tag.Get("yaml"))
	case alone == "true" && (len(given) > 1 || s.ID != nil):
		l.Faults.Errorf(l.Pos, "%s each need a step of their own, without id", loners())
	}
	return traits
}

// loners lists the keys that must be alone in their step, without even an id.
func loners() string {
	var keys []string
	for _, r := range table {
		if r.Tag.Get("alone") == "true" {
			keys = append(keys, r.Tag.Get("yaml"))
		}
	}
	return strings.Replace(strict.Or(keys), " or ", " and ", 1)
}

// memo is how far a step with several operations has come.
type memo struct {
	Done   int            `json:"done"`
	Output map[string]any `json:"output,omitempty"`
}

// Next implements [step.Kind].
func (s *Step) Next(c *step.Call) (step.Move, error) {
	m := memo{Output: map[string]any{}}
	if s.Attach != nil && s.Attach.files != nil { // There may be none to attach.
		m.Output["files"] = []any{}
	}
	if err := c.Recall(&m); err != nil {
		return step.Move{}, err
	}
	given, _ := s.operations()
	if result, ok := c.Signal.(run.Result); ok {
		output, err := step.Output(result)
		if _, reads := given[0].(reader); reads || err != nil {
			return step.Move{Output: output}, cmp.Or(err, s.Find.tooMany(output))
		}
		object, _ := output.(map[string]any)
		maps.Copy(m.Output, object)
		m.Done++
	}
	// The later operations are rendered too, so that a fault in one of them shows
	// before the ticket is half changed.
	move, r := step.Move{Output: m.Output}, &step.Renderer{Env: c.Env, Attached: c.Attached}
	for i := m.Done; i < len(given); i++ {
		if op := given[i].render(r); move.Do == nil && !idle(op) {
			op.ID = ticketID(r, "id", s.ID)
			if op.Comments != nil {
				op.Comments.Confidential = c.Class.Above(run.Internal)
			}
			move = Move(op)
			if i > 0 {
				move.Memo = memo{i, m.Output}
			}
		}
	}
	if r.Err != nil {
		return step.Move{}, r.Err
	}
	return move, nil
}

func idle(op run.TicketOp) bool { return rowOf(&op).value == nil }

// Describe implements [step.Kind].
func (s *Step) Describe(env eval.Env) string {
	var parts []string
	given, _ := s.operations()
	for _, o := range given {
		parts = append(parts, strings.TrimSpace(o.describe(env)))
	}
	if s.ID != nil {
		parts = append(parts, "on "+s.ID.Sketch(env))
	}
	return cmp.Or(strings.Join(parts, ", "), "do nothing")
}

const oneTicket = "takes one ticket, and this is a list; for several, put the step in a parallel with forEach"

// ticketID renders an id or a URL. A whole ticket stands for its id.
func ticketID(r *step.Renderer, key string, t *eval.Template) string {
	if t == nil {
		return ""
	}
	switch v, _ := t.Value(r.Env); v := v.(type) { // Line reports the error.
	case []any:
		r.Keep(step.Faultf("%s %s", key, oneTicket))
	case map[string]any:
		id, _ := v["id"].(string)
		return r.Text(key, t, func(eval.Env) (string, error) { return id, nil })
	}
	return r.Line(key, t)
}
