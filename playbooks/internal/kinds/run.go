package kinds

import (
	"errors"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Run is a shell script, or a program and its arguments. It is never a template.
type Run struct {
	argv    []string
	written []*strict.Node
}

// UnmarshalStrict reads a script or a list.
func (r *Run) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	switch {
	case n.Kind == strict.List && len(n.Items) > 0:
		r.written = n.Items
		d.Decode(n, &r.argv)
	case n.Scalar() && strings.TrimSpace(n.Text) != "":
		r.written, r.argv = []*strict.Node{n}, []string{"sh", "-c", n.Text}
	case n.Kind == strict.Map:
		d.Faults.Errorf(n.Pos, "a script must be text, and YAML reads this as a mapping; put it in quotes, or on the next line after a |")
	default:
		d.Faults.Errorf(n.Pos, "there is nothing to run; give a script, or a list of a program and its arguments")
	}
}

// DescribeStrict implements [strict.Describer].
func (*Run) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[[]string](s) }

// isList reports whether it is a program and its arguments, which no shell reads.
func (r *Run) isList() bool { return len(r.written) == len(r.argv) }

// Program returns the first word of the script, and where it stands.
func (r *Run) Program() strict.At[string] {
	if len(r.written) == 0 {
		return strict.At[string]{}
	}
	first := r.written[0]
	if words := strings.Fields(first.Text); len(words) > 0 && !r.isList() {
		return strict.At[string]{Value: strings.TrimRight(words[0], ";"), Pos: first.Pos}
	}
	return strict.At[string]{Value: first.Text, Pos: first.Pos}
}

// ourData matches a {{ }} that reads one of docket's names. Those of other
// tools, such as docker's {{.State}} or {{ json .input }}, pass.
var ourData = lazy.Regexp(`\{\{(?:[^{}]*[^\w.$"'{}])?(?:(?:input|event|ticket|run|steps|secrets|output)[.?\[]|(?:input|event|ticket|item|index|output)\s*\}\}|item[.?\[])`)

var (
	ourVars  = lazy.Regexp(`\{\{\s*vars[.?\[]`)
	shebang  = lazy.Regexp(`\A#! *\S*/(?:env +)?(\w+)`)
	variable = lazy.Regexp(`^\$\{?[A-Z_][A-Z\d_]+\}?$`)
)

// Check implements [step.Kind].
func (r *Run) Check(l step.Lint) step.Traits {
	fix := `pass the value as env: { NAME: "{{ … }}" } and write "$NAME"`
	if r.isList() {
		fix += ` in a script, as in run: 'program "$NAME"'`
	}
	for _, n := range r.written {
		at := ourData.FindStringIndex(n.Text)
		if at == nil && l.Sees("vars") { // Without them, it is some other tool's.
			at = ourVars.FindStringIndex(n.Text)
		}
		if at != nil {
			l.Faults.Errorf(n.Within(at[0]), `{{ }} is never expanded in a script, where ticket text could become a command; %s`, fix)
		} else if r.isList() && variable.MatchString(n.Text) {
			l.Faults.Warn(warning.NotExpanded, n.Pos,
				`no shell reads a list, so the program gets %s as it stands; write a script, as in run: 'program "%[1]s"'`, n.Text)
		}
	}
	if !r.isList() {
		r.checkScript(l, r.written[0])
	}
	text := &eval.Type{Kinds: eval.String, Hint: "; give that step an output.schema, and its stdout is read as JSON"}
	return step.Traits{Script: true, Output: text}
}

func (r *Run) checkScript(l step.Lint, script *strict.Node) {
	if l.Strict {
		r.argv = []string{"sh", "-c", strictShell, "sh", script.Text}
	}
	if m := shebang.FindStringSubmatch(script.Text); m != nil && m[1] != "sh" {
		l.Faults.Warn(warning.NeedsBash, script.Pos,
			"sh runs this script, whatever its #! says; put it in a file, or write run: [%s, -c, SCRIPT]", m[1])
	} else if !ourData.MatchString(script.Text) {
		lintScript(script, l.Strict, l.Faults)
	}
}

// Next implements [step.Kind].
func (r *Run) Next(c *step.Call) (step.Move, error) {
	result, ok := c.Signal.(run.Result)
	if !ok {
		script, err := c.Shell()
		if err != nil {
			return step.Move{}, err
		}
		script.Argv = r.argv
		return step.Move{Do: &run.Effect{Script: script}}, nil
	}
	if c.Schema == nil && result.Outcome == run.Done {
		return step.Move{Output: stdout(result)}, nil
	}
	output, err := step.Output(result)
	if t := c.Schema.Type(); err != nil && result.Outcome == run.Done && t != nil && t.Kinds == eval.String {
		output, err = stdout(result), nil
	} else if f, ok := errors.AsType[*step.Failure](err); ok && result.Outcome == run.Done {
		f.Detail += "; print one JSON value to stdout, and all else to stderr"
	}
	return step.Move{Output: output}, err
}

// stdout returns what a script printed as $(…) would, without the last line break.
func stdout(r run.Result) string {
	return strings.TrimRight(strings.ToValidUTF8(string(r.Output), "\ufffd"), "\r\n")
}

// Describe implements [step.Kind].
func (r *Run) Describe(eval.Env) string {
	words := []string{"run"}
	for _, n := range r.written {
		words = append(words, n.Text)
	}
	return strings.Join(words, " ")
}
