package eval

import "slices"

// TypeOf returns the type of a value. It has no Enum, so that a condition on a constant
// is no fault while the constant happens to make it false.
func TypeOf(v any) *Type {
	switch v := v.(type) {
	case []any:
		items := make([]*Type, len(v))
		for i, item := range v {
			items[i] = TypeOf(item)
		}
		return ListOf(either(items...))
	case map[string]any:
		fields := map[string]*Type{}
		for key, field := range v {
			fields[key] = TypeOf(field)
		}
		return ObjectOf(fields)
	}
	return Is(kindOf(v))
}

// Constant reports whether the playbook alone decides the template's text: it reads
// nothing but vars.
func (t *Template) Constant() bool {
	return !slices.ContainsFunc(t.Exprs(), func(e *Expr) bool {
		return slices.ContainsFunc(e.Reads(), func(p Path) bool { return p[0] != "vars" })
	})
}

// Sees reports whether the scope has a name.
func (s Scope) Sees(name string) bool {
	if s.names == nil {
		return false
	}
	_, ok := s.names.Fields[name]
	return ok
}
