package eval

import (
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/strict"
)

// Scope checks expressions against the types of what they can see. Its methods
// take nil for what a playbook leaves out.
type Scope struct {
	Faults *strict.Faults
	Read   func(Path, strict.Pos) // is told of every path that a checked expression reads

	names   *Type
	guarded bool // the expression itself asks whether something is there
}

// With returns a scope that has one more name.
func (s Scope) With(name string, t *Type) Scope {
	s.fork()
	s.names.Fields[name] = t
	return s
}

// Without returns a scope that lacks a name, and can say why.
func (s Scope) Without(name, why string) Scope {
	s.fork()
	delete(s.names.Fields, name)
	s.names.Absent[name] = why
	return s
}

// Trusting returns a scope in which the keys of a name have no caveats.
func (s Scope) Trusting(name string) Scope {
	if t, _ := s.names.Field(name); t != nil {
		trusted := *t
		trusted.Caveats = nil
		return s.With(name, &trusted)
	}
	return s
}

func (s *Scope) fork() {
	names := &Type{Fields: map[string]*Type{}, Absent: map[string]string{}}
	if s.names != nil {
		maps.Copy(names.Fields, s.names.Fields)
		maps.Copy(names.Absent, s.names.Absent)
	}
	s.names = names
}

// Resolve checks a path that the playbook gives outside an expression.
func (s Scope) Resolve(path Path, at strict.Pos) *Type {
	s.Read(path, at)
	t, of := s.names, ""
	for _, key := range path {
		t, of = s.field(t, key, of, false, at), key
	}
	return t
}

// Expr checks an expression and returns its type.
func (s Scope) Expr(e *Expr) *Type {
	if e == nil || e.program == nil {
		return nil
	}
	for _, path := range e.Reads() {
		s.Read(path, e.Pos())
	}
	s.guarded = strings.Contains(e.source, "exists(") || strings.Contains(e.source, ".status")
	if asksForRound.MatchString(e.source) {
		s = s.Trusting("previous")
	}
	in := inference{Scope: s, expr: e, links: linksOf(e.tree)}
	return in.of(e.tree)
}

// asksForRound matches an expression that can tell the first round of a repeat from the others.
var asksForRound = lazy.Regexp(`\bround\b|\bprevious *[!=]=|[!=]= *previous\b`)

// Condition checks an expression that must be true or false.
func (s Scope) Condition(e *Expr) {
	if t := s.Expr(e); !t.Can(Bool) {
		s.Faults.Errorf(e.Pos(), "a condition must be true or false, and %s is %s; compare it with something", e, t.Kinds)
	}
}

// Template checks a template and returns the type of its [Template.Value].
func (s Scope) Template(t *Template) *Type {
	if e := t.whole(); e != nil {
		return s.Expr(e)
	}
	for _, e := range t.Exprs() {
		s.Expr(e)
	}
	if len(t.Exprs()) == 1 && t.texts[0] == "$" && t.texts[1] == "" {
		s.Faults.Warn(warning.StrayDollar, t.Pos(),
			"the $ stays in the text; an expression is written {{ … }}, without one")
	}
	if text, ok := t.Literal(); ok {
		return OneOf(text)
	}
	return Is(String)
}

// Templates checks several templates.
func (s Scope) Templates(ts ...*Template) {
	for _, t := range ts {
		s.Template(t)
	}
}

// Data checks every template of a value and returns its type.
func (s Scope) Data(v *Data) *Type {
	switch {
	case v == nil:
		return nil
	case v.template != nil:
		return s.Template(v.template)
	case v.node.Kind == strict.List:
		var items []*Type
		for _, part := range v.parts {
			items = append(items, s.Data(part))
		}
		return ListOf(either(items...))
	case v.node.Kind == strict.Map:
		fields := map[string]*Type{}
		for i, pair := range v.node.Pairs {
			fields[pair.Key.Text] = s.Data(v.parts[i])
		}
		return ObjectOf(fields)
	case v.node.Kind == strict.Number && likeVersion.MatchString(v.node.Text):
		value, _ := ValueOf(v.node.Value())
		s.Faults.Warn(warning.RoundedNumber, v.node.Pos,
			"this is the number %s; to keep it as it is written, put it in quotes", Text(value))
	}
	return Is(kindOf(v.node.Value()))
}

// likeVersion matches a number whose last digit matters only if it is meant as text, such as 3.10.
var likeVersion = lazy.Regexp(`^\d+\.\d*[1-9]0+$`)

// field returns the type of a key of t, which the author knows as of.
func (s Scope) field(t *Type, key, of string, soft bool, at strict.Pos) *Type {
	field, ok := t.Field(key)
	switch {
	case !t.Can(Object):
		s.Faults.Errorf(at, "%s is %s, so it has no %s%s", of, t.Kinds, key, t.Hint)
	case ok:
		if t != nil && t.Caveats[key] != "" && !soft && !s.guarded {
			s.Faults.Warn(warning.MayBeMissing, at, "%s", t.Caveats[key])
		}
		return field
	case t.Absent[key] != "":
		s.Faults.Errorf(at, "%s", t.Absent[key])
	case of == "":
		s.Faults.Errorf(at, "unknown name %s%s", key, s.suggest(key, t))
	case soft && t.lenient:
		s.Faults.Warn(warning.NotInSchema, at,
			"the schema of %s does not name %s%s", of, key, s.suggest(key, t))
	default:
		s.Faults.Errorf(at, "%s has no %s%s", of, key, s.suggest(key, t))
	}
	return nil
}

func (s Scope) suggest(key string, t *Type) string {
	if s.Faults.Many() {
		return ""
	}
	return strict.Suggest(key, t.Keys())
}

// either returns a type that covers all the given ones.
func either(types ...*Type) *Type {
	if len(types) == 0 || slices.ContainsFunc(types, func(t *Type) bool { return t.kinds() == 0 }) {
		return nil
	}
	if len(types) == 1 {
		return types[0]
	}
	all, closed := new(Type), true
	for _, t := range types {
		all.Kinds |= t.Kinds
		all.Enum, closed = append(all.Enum, t.Enum...), closed && t.Enum != nil
	}
	if !closed {
		all.Enum = nil
	}
	return all
}
