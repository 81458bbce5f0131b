package kinds

import (
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/strict"
)

// Value computes its output from expressions. The zero Value is null.
type Value struct{ data *eval.Data }

// UnmarshalStrict reads any value.
func (v *Value) UnmarshalStrict(d *strict.Decoder, n *strict.Node) { d.Decode(n, &v.data) }

// DescribeStrict implements [strict.Describer].
func (*Value) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[eval.Data](s) }

// Check implements [step.Kind].
func (v *Value) Check(l step.Lint) step.Traits {
	t := l.Data(v.data)
	if v.data != nil {
		warnOfBareExpressions(l, v.data.Node())
	}
	if want := l.Schema.Type(); want != nil && !t.Can(want.Kinds) {
		l.Faults.Errorf(v.data.Node().Pos, "this is %s, and output.schema asks for %s", t.Kinds, want.Kinds)
	}
	return step.Traits{Access: step.Reads, Output: t}
}

var bareExpression = lazy.Regexp(`^(?:\w+\()*(?:steps\.\w+\.(?:output|status)|(?:input|ticket|event)\.\w+ *(?:[-+*/=!<>?)]|$))`)

// warnOfBareExpressions finds text that was meant to be computed, as a when is.
func warnOfBareExpressions(l step.Lint, n *strict.Node) {
	if n.Kind == strict.String && bareExpression.MatchString(n.Text) && !strings.Contains(n.Text, "{{") {
		l.Faults.Warn(warning.PlainText, n.Pos, `this is plain text; to compute it, write "{{ %s }}"`, n.Text)
	}
	for _, item := range n.Items {
		warnOfBareExpressions(l, item)
	}
	for _, pair := range n.Pairs {
		warnOfBareExpressions(l, pair.Value)
	}
}

// Next implements [step.Kind].
func (v *Value) Next(c *step.Call) (step.Move, error) {
	output, err := v.data.Value(c.Env)
	return step.Move{Output: output}, err
}

// Describe implements [step.Kind].
func (v *Value) Describe(eval.Env) string {
	if v.data == nil {
		return "check the run"
	}
	return "compute a value"
}
