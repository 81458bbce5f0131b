package eval

import (
	"strings"

	"github.com/expr-lang/expr/ast"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Template is text with {{ expressions }}. A nil Template renders as nothing.
type Template struct {
	node  *strict.Node
	texts []string // what stands around the expressions: one more than there are
	exprs []*Expr
}

// UnmarshalStrict compiles a template.
func (t *Template) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	*t = Template{node: n}
	if !n.Scalar() {
		d.Mismatch(n, "text")
	}
	at := 0
	for {
		open := strings.Index(n.Text[at:], "{{")
		if open < 0 {
			break
		}
		open += at
		end := closing(n.Text, open+2)
		if end < 0 {
			d.Faults.Errorf(n.Within(open), `this {{ is never closed; add }}, or write {{ "{{" }} to keep it as text`)
			break
		}
		t.texts = append(t.texts, n.Text[at:open])
		t.exprs = append(t.exprs, compile(n, open+2, end, &d.Faults))
		at = end + 2
	}
	t.texts = append(t.texts, n.Text[at:])
}

// DescribeStrict implements [strict.Describer].
func (*Template) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[string](s) }

// closing finds the }} that ends an expression, past its strings and objects.
func closing(text string, from int) int {
	var quote byte
	depth := 0
	for i := from; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\' && quote != '`':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

// Pos returns where the template starts.
func (t *Template) Pos() strict.Pos { return t.node.Pos }

// String returns the template as written.
func (t *Template) String() string {
	if t == nil {
		return ""
	}
	return t.node.Text
}

// Exprs returns the template's expressions.
func (t *Template) Exprs() []*Expr {
	if t == nil {
		return nil
	}
	return t.exprs
}

// Literal returns the text of a template that has no expression.
func (t *Template) Literal() (string, bool) { return t.String(), t != nil && len(t.exprs) == 0 }

// Lead returns the text before the first expression.
func (t *Template) Lead() string {
	if t == nil {
		return ""
	}
	return t.texts[0]
}

// whole returns the expression that is all of the template, or nil.
func (t *Template) whole() *Expr {
	if len(t.Exprs()) == 1 && strings.TrimSpace(t.texts[0]+t.texts[1]) == "" {
		return t.exprs[0]
	}
	return nil
}

// Value renders the template. One that is a single expression keeps its type.
func (t *Template) Value(env Env) (any, error) {
	if e := t.whole(); e != nil {
		return e.Value(env)
	}
	return t.Text(env)
}

// Text renders the template with its values as they are.
func (t *Template) Text(env Env) (string, error) {
	return t.render(env, func(h hole) (string, error) { return h.value, nil })
}

// Line renders a template whose values must not break a line, as in a header.
func (t *Template) Line(env Env) (string, error) {
	text, err := t.render(env, func(h hole) (string, error) { return oneLine(h.value), nil })
	return strings.TrimSpace(text), err
}

// Sketch renders what can be known, and leaves the other expressions standing.
func (t *Template) Sketch(env Env) string {
	if t == nil {
		return ""
	}
	var out strings.Builder
	for i, e := range t.exprs {
		value, err := e.text(env)
		if err != nil || out.Len() > run.MaxOutput {
			value = "{{ " + e.String() + " }}"
		}
		out.WriteString(t.texts[i] + value)
	}
	return out.String() + t.texts[len(t.exprs)]
}

// hole is a value on its way into text.
type hole struct {
	expr          *Expr
	value         string
	before, after string // all that is rendered so far, and the text up to the next hole
}

func (t *Template) render(env Env, escape func(hole) (string, error)) (string, error) {
	if t == nil {
		return "", nil
	}
	var out strings.Builder
	out.WriteString(t.texts[0])
	for i, e := range t.exprs {
		value, err := e.text(env)
		if err != nil {
			return "", err
		}
		if value, err = escape(hole{e, value, out.String(), t.texts[i+1]}); err != nil {
			return "", e.errorf("%v", err)
		}
		out.WriteString(value + t.texts[i+1])
		if out.Len() > run.MaxOutput {
			return "", e.errorf("the text grows beyond %d MiB", run.MaxOutput>>20)
		}
	}
	return out.String(), nil
}

// text evaluates e for a place in text. Null would silently leave a gap there,
// so it is an error unless the author allowed for it with ?. .
func (e *Expr) text(env Env) (string, error) {
	v, err := e.Value(env)
	if _, optional := e.tree.(*ast.ChainNode); err == nil && v == nil && !optional {
		err = e.errorf(`it has no value; where that is expected, add ?? ""`)
	}
	return Text(v), err
}
