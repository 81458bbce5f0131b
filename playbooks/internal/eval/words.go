package eval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// This file puts conditions into words, for people who have never seen a playbook. The words
// come from the expression alone and hold no value of the run, so any card may show them.

// longestWords is the length past which a sentence explains less than none.
const longestWords = 160

// Unworded is what is said of a condition that cannot be put into words.
func Unworded(holds bool) string {
	return choose(holds, "the playbook's condition is met", "the playbook's condition is not met")
}

// Words says that the condition holds, or that it does not, as in "the ticket is closed".
// Env only gives the titles of steps.
func (e *Expr) Words(holds bool, env Env) string { return speaker{env: env}.sentence(e, holds) }

// Why is [Expr.Words] for a condition that has just been evaluated in env. Where one of its
// parts has decided the matter, it names only that one.
func (e *Expr) Why(holds bool, env Env) string {
	return speaker{env: env, evaluates: true}.sentence(e, holds)
}

// speaker words the parts of a condition. Its methods return "" for what has no words.
type speaker struct {
	env       Env
	evaluates bool
}

func (s speaker) sentence(e *Expr, holds bool) string {
	if words := s.claim(e.tree, holds); words != "" && len(words) <= longestWords {
		return words
	}
	return Unworded(holds)
}

func choose(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// phrase joins words, unless one of them is missing.
func phrase(words ...string) string {
	if slices.Contains(words, "") {
		return ""
	}
	return strings.Join(words, " ")
}

// claim says that a part of a condition is true, or that it is false.
func (s speaker) claim(n ast.Node, holds bool) string {
	switch n := unchain(n).(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			return s.claim(n.Node, !holds)
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "and":
			return s.both(n, holds, holds)
		case "||", "or":
			return s.both(n, holds, !holds)
		}
		return s.comparison(n, holds)
	case *ast.CallNode:
		if callee(n) == "exists" && len(n.Arguments) == 1 {
			return phrase(s.noun(n.Arguments[0]), choose(holds, "is there", "is missing"))
		}
	case *ast.IdentifierNode, *ast.MemberNode:
		if path, _ := spelled(n); slices.Equal(path, Path{"ticket", "closed"}) {
			return choose(holds, "the ticket is closed", "the ticket is not closed")
		} else if slices.Equal(path, Path{"run", "dryRun"}) {
			return choose(holds, "this is a dry run", "this is no dry run")
		} else if len(path) > 1 && (path[0] == "input" || path[0] == "vars") {
			return phrase(s.noun(n), choose(holds, "is on", "is off"))
		}
		return phrase(s.noun(n), choose(holds, "is “yes”", "is “no”"))
	}
	return ""
}

// both words an "and" or an "or". Unless all of its sides are as claimed, one is enough.
func (s speaker) both(n *ast.BinaryNode, holds, all bool) string {
	if all || !s.evaluates {
		return phrase(s.claim(n.Left, holds), choose(all, "and", "or"), s.claim(n.Right, holds))
	}
	left := &Expr{source: n.Left.String()}
	if left.compile() != nil {
		return ""
	}
	switch is, err := left.Holds(s.env); {
	case err != nil:
		return ""
	case is == holds:
		return s.claim(n.Left, holds)
	}
	return s.claim(n.Right, holds)
}

// verbs has what each operator says if it is true, and if it is false.
var verbs = map[string][2]string{
	"==":         {"is", "is not"},
	"in":         {"is in", "is not in"},
	"<":          {"is less than", "is at least"},
	">":          {"is more than", "is at most"},
	"contains":   {"contains", "does not contain"},
	"startsWith": {"starts with", "does not start with"},
	"endsWith":   {"ends with", "does not end with"},
}

// opposites has the operators that only deny another.
var opposites = map[string]string{"!=": "==", ">=": "<", "<=": ">"}

func (s speaker) comparison(n *ast.BinaryNode, holds bool) string {
	operator := n.Operator
	if opposite, ok := opposites[operator]; ok {
		operator, holds = opposite, !holds
	}
	if list, listed := n.Right.(*ast.ArrayNode); listed && operator == "in" {
		if words := s.oneOf(n.Left, list, holds); words != "" {
			return words
		}
		operator = "=="
	}
	subject, right := s.noun(n.Left), n.Right.String()
	empty, filled := phrase(subject, "is empty"), phrase(subject, "is not empty")
	if list := counted(n.Left); list != nil && right == "0" && (operator == "==" || operator == ">") {
		return phrase(s.noun(list), choose(holds == (operator == "=="), "is empty", "is not empty"))
	}
	switch {
	case operator == "matches":
		return phrase(subject, choose(holds, "has the expected form", "does not have the expected form"))
	case operator == "==" && slices.Contains([]string{"nil", "null", `""`, "[]"}, right):
		return choose(holds, empty, filled)
	case operator == "==" && (right == "true" || right == "false"):
		return s.claim(n.Left, holds == (right == "true"))
	case operator == "==":
		if words := s.idiom(n.Left, strings.Trim(right, `"`), holds); words != "" {
			return words
		}
	}
	return phrase(subject, choose(holds, verbs[operator][0], verbs[operator][1]), s.noun(n.Right))
}

// oneOf words "in" as a row of "or", if each value in the list has an idiom.
func (s speaker) oneOf(left ast.Node, list *ast.ArrayNode, holds bool) string {
	var either ast.Node
	for _, choice := range list.Nodes {
		value, ok := choice.(*ast.StringNode)
		if !ok || s.idiom(left, value.Value, holds) == "" {
			return ""
		}
		is := &ast.BinaryNode{Operator: "==", Left: left, Right: value}
		if either == nil {
			either = is
		} else {
			either = &ast.BinaryNode{Operator: "||", Left: either, Right: is}
		}
	}
	return s.claim(either, holds)
}

// counted returns what a call of len measures, or nil.
func counted(n ast.Node) ast.Node {
	if call, ok := n.(*ast.BuiltinNode); ok && call.Name == "len" && len(call.Arguments) == 1 {
		return call.Arguments[0]
	}
	return nil
}

var (
	fates = map[string][2]string{
		"succeeded": {"has succeeded", "has not succeeded"},
		"failed":    {"has failed", "has not failed"},
		"pending":   {"has not begun", "has begun"},
		"cancelled": {"was cancelled", "was not cancelled"},
		"skipped":   {"was skipped", "was not skipped"},
	}
	causes = map[string]string{"cron": "a schedule", "command": "a command", "chat": "a message in a chat"}
)

// idiom words the comparisons with a value for which people have a phrase of their own.
func (s speaker) idiom(left ast.Node, value string, holds bool) string {
	fate := choose(holds, fates[value][0], fates[value][1])
	switch path, _ := spelled(unchain(left)); {
	case len(path) == 3 && path[0] == "steps" && path[2] == "status":
		return phrase(s.step(path[1]), fate)
	case slices.Equal(path, Path{"run", "outcome"}):
		return phrase("the run", fate)
	case slices.Equal(path, Path{"event", "type"}):
		return phrase("the run", choose(holds, "was started by", "was not started by"), causes[value])
	}
	return ""
}

func (s speaker) step(id string) string {
	if s.env.StepName == nil {
		return id
	}
	return cmp.Or(s.env.StepName(id), id)
}

// noun names a value.
func (s speaker) noun(n ast.Node) string {
	switch n := unchain(n).(type) {
	case *ast.StringNode:
		return "“" + n.Value + "”"
	case *ast.IntegerNode, *ast.FloatNode:
		return n.String()
	case *ast.ArrayNode:
		var choices []string
		for _, choice := range n.Nodes {
			choices = append(choices, "or", s.noun(choice))
		}
		return strings.TrimPrefix(phrase(choices...), "or ")
	case *ast.BinaryNode:
		if n.Operator == "??" {
			return s.noun(n.Left)
		}
	case *ast.BuiltinNode:
		if list := counted(n); list != nil {
			return phrase("the length of", s.noun(list))
		}
	case *ast.IdentifierNode, *ast.MemberNode:
		if path, whole := spelled(n); whole {
			return s.thing(path)
		}
	}
	return ""
}

// thing names what a path leads to.
func (s speaker) thing(p Path) string {
	keys := func(from int) string { return "“" + strings.Join(p[from:], " ") + "”" }
	switch root := p[0]; {
	case root == "output" && len(p) == 1:
		return "the result"
	case root == "output":
		return keys(1) + " in the result"
	case root == "steps" && len(p) == 3:
		return phrase("the", choose(p[2] == "output", "result", p[2]), "of", s.step(p[1]))
	case root == "steps" && len(p) > 3:
		return keys(3) + " from " + s.step(p[1])
	case root == "previous" && len(p) == 1:
		return "the previous round"
	case root == "steps", root == "previous", root == "secrets":
		return ""
	case len(p) == 1:
		return "the " + root
	case root == "input":
		return "the input " + keys(1)
	case root == "vars":
		return "the setting " + keys(1)
	case root == "ticket" && p[1] == "fields" && len(p) > 2:
		return "the ticket's field " + keys(2)
	case slices.Equal(p, Path{"ticket", "tags"}), slices.Equal(p, Path{"ticket", "assignees"}):
		return "the ticket's list of " + p[1]
	case slices.Equal(p, Path{"run", "failure", "step"}):
		return "the step that failed"
	}
	return "the " + p[0] + "'s " + strings.Join(p[1:], " ")
}
