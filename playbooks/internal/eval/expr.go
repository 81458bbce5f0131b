package eval

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"docket/internal/text"
	"docket/playbooks/strict"
)

// Env is what an expression can see. The zero Env has nothing.
type Env struct {
	Now    time.Time                     // what now() returns
	Lookup func(name string) (any, bool) // finds input, ticket and the like

	StepName func(id string) string // what a sentence calls a step; may be nil
	Unknown  func([]Path) bool      // whether a dry run lacks what some paths lead to; may be nil

	mentions *mentions // see [Template.Comment]
}

// With returns e with one more name.
func (e Env) With(name string, v any) Env {
	outer := e
	e.Lookup = func(n string) (any, bool) {
		if n == name {
			return v, true
		}
		return outer.Get(n)
	}
	return e
}

// Get returns the value of a name.
func (e Env) Get(name string) (any, bool) {
	if e.Lookup == nil {
		return nil, false
	}
	return e.Lookup(name)
}

// Error says why an expression has no usable value. Only Detail can hold data.
type Error struct {
	Source, Detail string
	Reads          []Path // see [Expr.Reads]
}

func (e *Error) Error() string { return fmt.Sprintf("cannot evaluate %s: %s", e.Source, e.Detail) }

// Path is as much of a path as an expression spells out: ticket, fields, Service.
type Path []string

// Expr is a compiled expression.
type Expr struct {
	source  string
	node    *strict.Node                // the scalar that it stands in,
	offset  int                         // and where
	tree    ast.Node                    // as written
	program func() (*vm.Program, error) // nil if it has a fault
	paths   []Path
	clock   bool // it calls now()
}

// UnmarshalStrict compiles an expression, which may stand in {{ }}.
func (e *Expr) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	e.node = n
	if !n.Scalar() {
		d.Mismatch(n, "an expression")
		return
	}
	from, to := 0, len(n.Text)
	if text := strings.TrimSpace(n.Text); strings.HasPrefix(text, "{{") && closing(text, 2) == len(text)-2 {
		from, to = strings.Index(n.Text, "{{")+2, strings.LastIndex(n.Text, "}}")
	} else if strings.HasPrefix(text, "{{") {
		d.Faults.Errorf(n.Pos, "this is one expression, and needs no {{ }}; remove the braces")
		return
	}
	*e = *compile(n, from, to, &d.Faults)
}

// DescribeStrict implements [strict.Describer].
func (*Expr) DescribeStrict(s *strict.Shapes) strict.Shape { return strict.ShapeOf[string](s) }

func compile(n *strict.Node, from, to int, faults *strict.Faults) *Expr {
	source := strings.TrimSpace(n.Text[from:to])
	e := &Expr{source: source, node: n, offset: from + strings.Index(n.Text[from:to], source)}
	err := e.compile()
	if located, ok := errors.AsType[*file.Error](err); ok {
		faults.Errorf(e.pos(located.Location), "%s%s", located.Message, syntaxHint(source))
	} else if err != nil {
		faults.Errorf(e.Pos(), "%v", err)
	}
	return e
}

func (e *Expr) compile() (err error) {
	const longest = 4000
	switch {
	case e.source == "":
		return errors.New("the expression is empty")
	case len(e.source) > longest:
		return fmt.Errorf("the expression is longer than %d characters; compute its parts in value steps", longest)
	}
	defer func() { // the library panics on a few inputs, such as a pipe into the wrong call
		if r := recover(); r != nil {
			err = fmt.Errorf("this is not a valid expression: %v", r)
		}
	}()
	written, err := parser.Parse(e.source)
	if err != nil {
		return err
	}
	e.tree = written.Node
	h, err := harden(e.source)
	if err != nil {
		return err
	}
	// A program is many times the size of its source, so it is kept only once it is run.
	source := e.source
	e.paths, e.clock = h.paths, h.clock
	e.program = sync.OnceValues(func() (*vm.Program, error) {
		h, err := harden(source)
		return h.program, err
	})
	return nil
}

func syntaxHint(source string) string {
	switch {
	case strings.ContainsAny(source, "“”„‘’"):
		return `; use straight quotes (") in place of curly ones`
	case strings.Contains(source, " = "):
		return "; compare with =="
	case strings.HasPrefix(source, "${{"):
		return "; write the expression without ${{ }}"
	case strings.HasPrefix(source, "."):
		return `; to keep a {{ as text, write {{ "{{" }}`
	}
	return ""
}

// String returns the expression as written, on one line.
func (e *Expr) String() string { return text.OneLine(e.source) }

// Pos returns where the expression starts.
func (e *Expr) Pos() strict.Pos { return e.node.Within(e.offset) }

// Paths returns what the expression reads.
func (e *Expr) Paths() []Path { return e.paths }

// Reads returns all that its value depends on: its paths, and "now" if it calls now().
func (e *Expr) Reads() []Path {
	if e.clock {
		return append([]Path{{"now"}}, e.paths...)
	}
	return e.paths
}

// ReadsClock reports whether the expression calls now().
func (e *Expr) ReadsClock() bool { return e.clock }

func (e *Expr) pos(at file.Location) strict.Pos {
	left := at.From // The library counts characters.
	for i := range e.source {
		if left <= 0 {
			return e.node.Within(e.offset + i)
		}
		left--
	}
	return e.node.Within(e.offset + len(e.source))
}

func (e *Expr) errorf(format string, args ...any) error {
	return &Error{Source: e.String(), Detail: fmt.Sprintf(format, args...), Reads: e.Reads()}
}

// Value evaluates the expression.
func (e *Expr) Value(env Env) (any, error) {
	if e.program == nil {
		return nil, e.errorf("it has a fault")
	} else if env.Unknown != nil && env.Unknown(e.paths) {
		return nil, e.errorf("it reads a step that was left out")
	}
	m := &meter{left: maxWork, now: env.Now, mentions: env.mentions}
	vars := map[string]any{meterName: m}
	for _, path := range e.paths {
		if _, ok := vars[path[0]]; ok {
			continue
		}
		v, ok := env.Get(path[0])
		if !ok {
			return nil, e.errorf("there is no %s here", path[0])
		}
		vars[path[0]] = v
	}
	program, err := e.program()
	if err != nil {
		return nil, e.errorf("%v", err)
	}
	machine := vm.VM{MemoryBudget: maxMemory}
	v, err := machine.Run(program, vars)
	if err == nil {
		err = m.weigh(v, 1)
	}
	if err == nil {
		v, err = ValueOf(v)
	}
	if located, ok := errors.AsType[*file.Error](err); ok {
		return nil, e.errorf("%s", plainWords.Replace(located.Message))
	} else if err != nil {
		return nil, e.errorf("%v", err)
	}
	return v, nil
}

// plainWords takes Go's type names out of the library's messages.
var plainWords = strings.NewReplacer(
	"map[string]interface {}", "object", "[]interface {}", "list", "interface conversion: interface {}", "the value",
	"<nil>", "null", "float64", "number", "memory budget exceeded", errWork.Error(),
)

// Holds evaluates a condition. Anything but true or false is an error.
func (e *Expr) Holds(env Env) (bool, error) {
	v, err := e.Value(env)
	holds, ok := v.(bool)
	if err == nil && !ok {
		err = e.errorf("%v", notBool(v))
	}
	return holds, err
}

func notBool(v any) error {
	return fmt.Errorf("a condition must be true or false, and this is %s", describe(v))
}
