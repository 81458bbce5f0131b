package eval

import (
	"errors"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"docket/playbooks/strict"
)

// visit calls f for every node, children first.
type visit func(*ast.Node)

func (f visit) Visit(n *ast.Node) { f(n) }

// hardened is a compiled expression, and what it reads.
type hardened struct {
	program *vm.Program
	paths   []Path
	clock   bool
}

// harden compiles an expression so that it is strict and bounded. expr-lang
// alone reads a missing key as nil and does not count work, so every member
// access, operand and loop body is routed through one of [functions].
func harden(source string) (hardened, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return hardened{}, err
	}
	if err := screen(tree.Node); err != nil {
		return hardened{}, err
	}
	h := hardener{links: linksOf(tree.Node)}
	paths := pathsOf(tree.Node, h.links)
	ast.Walk(&tree.Node, visit(h.rewrite))
	if h.err != nil {
		return hardened{}, h.err
	}
	config := dialect() // The library writes to this copy, but only reads its tables.
	if _, err := checker.Check(tree, &config); err != nil {
		return hardened{}, err
	}
	program, err := compiler.Compile(tree, &config)
	return hardened{program, paths, h.clock}, err
}

// dialect returns the library's config, which takes longer to make than to compile an expression.
var dialect = sync.OnceValue(func() conf.Config {
	config := conf.CreateNew()
	config.Optimize = false // it would compute constants with no meter
	for name, f := range functions {
		config.Functions[name] = &builtin.Function{Name: name, Func: f}
	}
	return *config
})

// screen keeps authors from the names that hardening uses, and from a tree that
// is too large to walk: a < b < c holds b twice, so nesting can double it.
func screen(root ast.Node) (err error) {
	const most = 5000
	tooLarge, visited := errors.New("the expression is too involved; compute its parts in value steps"), 0
	defer func() { // ast.Walk has no other way out
		if recover() != nil {
			err = tooLarge
		}
	}()
	ast.Walk(&root, visit(func(at *ast.Node) {
		if visited++; visited > most {
			panic(tooLarge)
		}
		var name string
		if n, ok := (*at).(*ast.IdentifierNode); ok {
			name = n.Value
		} else if n, ok := (*at).(*ast.VariableDeclaratorNode); ok {
			name = n.Name
		}
		if strings.HasPrefix(name, "$") {
			err = &file.Error{Location: (*at).Location(), Message: "unknown name " + name + "; a name has no $"}
		}
	}))
	return err
}

type hardener struct {
	links map[ast.Node]link
	clock bool
	err   error
}

func (h *hardener) fail(n ast.Node, format string, args ...any) {
	if h.err == nil {
		h.err = &file.Error{Location: n.Location(), Message: fmt.Sprintf(format, args...)}
	}
}

func invoke(name string, at ast.Node, args ...ast.Node) ast.Node {
	n := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
	n.SetLocation(at.Location())
	return n
}

func constant(v any) ast.Node { return &ast.ConstantNode{Value: v} }

func theMeter() ast.Node { return &ast.IdentifierNode{Value: meterName} }

// weighed charges for the size of n's value, the given number of times.
func weighed(n ast.Node, times int) ast.Node {
	return invoke("$weigh", n, theMeter(), n, constant(times))
}

// operand is weighed, for a value that is computed with or compared.
func operand(n ast.Node, times int) ast.Node { return invoke("$rounded", n, weighed(n, times)) }

// computing are the builtins that take their arguments as operands.
var computing = []string{
	"abs", "ceil", "floor", "round", "log2", "int", "float", "type", "min", "max", "mean", "sum",
}

func (h *hardener) rewrite(at *ast.Node) {
	switch n := (*at).(type) {
	case *ast.IdentifierNode:
		if n.Value == "null" {
			ast.Patch(at, &ast.NilNode{})
		}
	case *ast.MemberNode:
		if !n.Method {
			*at = invoke("$member", n, n.Node, weighed(n.Property, 1), constant(h.links[n]))
		}
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = invoke("$bool", n, n.Node)
		} else {
			n.Node = operand(n.Node, 1)
		}
	case *ast.ConditionalNode:
		n.Cond = invoke("$bool", n, n.Cond)
	case *ast.BinaryNode:
		h.binary(n)
	case *ast.PairNode:
		n.Key = weighed(n.Key, 1)
	case *ast.PredicateNode:
		size := 0
		ast.Walk(&n.Node, visit(func(*ast.Node) { size++ }))
		n.Node = invoke("$turn", n, theMeter(), n.Node, constant(1+size/8))
	case *ast.BuiltinNode:
		*at = h.builtin(n)
	case *ast.CallNode:
		h.call(n)
	}
}

func (h *hardener) binary(n *ast.BinaryNode) {
	switch n.Operator {
	case "??":
	case "&&", "and", "||", "or":
		n.Left, n.Right = invoke("$bool", n, n.Left), invoke("$bool", n, n.Right)
	case "..":
		n.Left, n.Right = weighed(n.Left, 1), weighed(n.Right, 1) // the machine's memory budget covers the list
	case "matches":
		size, err := patternSize(n.Right)
		if err != nil {
			h.fail(n.Right, "%v", err)
		}
		n.Left = weighed(n.Left, 1+size/8)
	default:
		n.Left, n.Right = operand(n.Left, 1), operand(n.Right, 1)
	}
}

func patternSize(n ast.Node) (int, error) {
	pattern, ok := n.(*ast.StringNode)
	if !ok {
		return 0, errors.New("the pattern after matches must be written out; for text that comes from data, use contains")
	}
	re, err := syntax.Parse(pattern.Value, syntax.Perl)
	if err != nil {
		return 0, err
	}
	program, err := syntax.Compile(re.Simplify())
	if err != nil {
		return 0, err
	}
	return len(program.Inst), nil
}

func (h *hardener) builtin(n *ast.BuiltinNode) ast.Node {
	loops := builtin.Builtins[builtin.Index[n.Name]].Predicate
	for i, arg := range n.Arguments {
		switch body, isBody := arg.(*ast.PredicateNode); {
		case isBody && slices.Contains([]string{"sortBy", "groupBy", "sum"}, n.Name):
			body.Node = operand(body.Node, sortWeight) // the results are compared, hashed or added
		case isBody, loops && len(n.Arguments) > 1 && i == 0, slices.Contains([]string{"len", "first", "last", "get"}, n.Name) && i == 0:
			// Each turn is charged, or the size does not matter.
			if n.Name == "len" {
				n.Arguments[i] = invoke("$text", arg, theMeter(), arg) // except that text is counted
			}
		case n.Name == "trim" && i == 1: // each is compared with each of the text's
			if cut, ok := arg.(*ast.StringNode); !ok || len(cut.Value) > 64 {
				h.fail(arg, "the characters to trim must be written out, and few")
			}
		case n.Name == "uniq":
			n.Arguments[i] = invoke("$square", arg, theMeter(), arg)
		case n.Name == "sort", n.Name == "median":
			n.Arguments[i] = operand(arg, sortWeight)
		case slices.Contains(computing, n.Name):
			n.Arguments[i] = operand(arg, 1)
		case n.Name == "string", n.Name == "toJSON":
			n.Arguments[i] = invoke("$inDigits", arg, weighed(arg, 1))
		default:
			n.Arguments[i] = weighed(arg, 1)
		}
	}
	if _, replaced := functions["$"+n.Name]; !replaced {
		return n
	}
	if n.Name == "now" {
		h.clock = true
		return invoke("$now", n, append([]ast.Node{theMeter()}, n.Arguments...)...)
	}
	if len(n.Arguments) != 1 {
		h.fail(n, "%s takes one argument", n.Name)
	}
	return invoke("$"+n.Name, n, n.Arguments...)
}

func (h *hardener) call(n *ast.CallNode) {
	if m, ok := n.Callee.(*ast.MemberNode); ok && m.Method { // of a date or a duration
		for i, arg := range n.Arguments {
			n.Arguments[i] = weighed(arg, 1)
		}
		return
	}
	switch name := callee(n); {
	case strings.HasPrefix(name, "$"): // a part that the tree holds twice
	case functions[name] == nil:
		known := slices.Concat(builtin.Names, slices.Sorted(maps.Keys(functions)))
		known = slices.DeleteFunc(known, func(name string) bool { return name[0] == '$' })
		h.fail(n.Callee, "unknown function %s%s", name, strict.Suggest(name, known))
	case name == "mention" && len(n.Arguments) == 2 && n.Arguments[0].String() == meterName: // likewise
	case len(n.Arguments) != 1:
		h.fail(n.Callee, "%s takes one argument", name)
	case name == "mention":
		n.Arguments = []ast.Node{theMeter(), weighed(n.Arguments[0], 1)}
	}
}
