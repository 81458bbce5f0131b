package api

import (
	"fmt"
	"go/types"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// flatten returns the source of one package that declares all that the module's
// users can reach, and nothing else.
//
// The exported name a/b.C becomes A_b_C. Every type of the module that such a name
// leads to is declared under an unexported name, a_b_C, which apidiff allows to
// change. A field is also named after its JSON key, so that the key cannot change.
func flatten(m *module) string {
	f := flattener{module: m.path, packages: map[string]*types.Package{}, types: map[string]string{}}
	var names strings.Builder
	for _, p := range m.public {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				fmt.Fprintln(&names, f.export(object))
			}
		}
	}
	source := "package api\n\n"
	for _, path := range slices.Sorted(maps.Keys(f.packages)) {
		if !f.owns(path) {
			source += fmt.Sprintf("import %s %q\n", identifier(path), path)
		}
	}
	source += "\n" + names.String()
	for _, name := range slices.Sorted(maps.Keys(f.types)) {
		source += "\n" + f.types[name]
	}
	return source
}

type flattener struct {
	module   string
	packages map[string]*types.Package // those mentioned so far, by path
	types    map[string]string         // the declarations so far, by name
}

var (
	qualified   = regexp.MustCompile(`«([^»]*)»\.(\w+)`)
	madeUp      = regexp.MustCompile(`#\w+`) // the compiler's name for a result that has none
	punctuation = regexp.MustCompile(`\W`)
)

func identifier(text string) string { return punctuation.ReplaceAllString(text, "_") }

func (f flattener) owns(path string) bool { return strings.HasPrefix(path, f.module+"/") }

func (f flattener) name(object types.Object) string {
	return identifier(strings.TrimPrefix(object.Pkg().Path(), f.module+"/")) + "_" + object.Name()
}

// text spells a type, and declares the module's types that it mentions.
func (f flattener) text(t types.Type) string {
	text := types.TypeString(t, func(p *types.Package) string {
		f.packages[p.Path()] = p
		return "«" + p.Path() + "»"
	})
	return qualified.ReplaceAllStringFunc(madeUp.ReplaceAllString(text, "_"), func(mention string) string {
		parts := qualified.FindStringSubmatch(mention)
		path, name := parts[1], parts[2]
		if !f.owns(path) {
			return identifier(path) + "." + name
		}
		return f.declare(f.packages[path].Scope().Lookup(name))
	})
}

func (f flattener) export(object types.Object) string {
	name := f.name(object)
	name = strings.ToUpper(name[:1]) + name[1:]
	t := f.text(object.Type())
	switch object := object.(type) {
	case *types.Const:
		if strings.HasPrefix(t, "untyped ") {
			return fmt.Sprintf("const %s = %s", name, object.Val().ExactString())
		}
		return fmt.Sprintf("const %s %s = %s", name, t, object.Val().ExactString())
	case *types.Var:
		return fmt.Sprintf("var %s %s", name, t)
	case *types.Func:
		return "func " + name + strings.TrimPrefix(t, "func") + " {}"
	}
	parameters := strings.TrimPrefix(t, f.name(object))
	return fmt.Sprintf("type %s%s = %s", name, parameters, f.instance(object))
}

// instance spells a type with its own parameters as arguments: At[T].
func (f flattener) instance(object types.Object) string {
	var arguments []string
	generic := object.Type().(interface{ TypeParams() *types.TypeParamList })
	for p := range generic.TypeParams().TypeParams() {
		arguments = append(arguments, p.Obj().Name())
	}
	if arguments == nil {
		return f.name(object)
	}
	return f.name(object) + "[" + strings.Join(arguments, ", ") + "]"
}

func (f flattener) declare(object types.Object) (name string) {
	name = f.name(object)
	if _, begun := f.types[name]; begun {
		return name
	}
	f.types[name] = ""
	head := "type " + f.text(object.Type())
	switch t := object.Type().(type) {
	case *types.Alias:
		f.types[name] = head + " = " + f.text(t.Rhs()) + "\n"
	case *types.Named:
		f.types[name] = head + " " + f.underlying(t) + "\n" + f.methods(t)
	}
	return name
}

// underlying leaves out a struct's unexported fields. The fields that it promotes
// can be selected but not set in a literal, so they stay in an embedded struct.
func (f flattener) underlying(t *types.Named) string {
	s, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		return f.text(t.Underlying())
	}
	var own, promoted string
	for i := range s.NumFields() {
		if field := s.Field(i); field.Exported() {
			own += "\t" + field.Name() + jsonName(s.Tag(i)) + " " + f.text(field.Type()) + "\n"
		}
	}
	for _, name := range fieldNames(t, map[*types.Struct]bool{}) {
		object, path, _ := types.LookupFieldOrMethod(t, true, nil, name)
		if field, isField := object.(*types.Var); isField && len(path) > 1 {
			promoted += "\t" + name + " " + f.text(field.Type()) + "\n"
		}
	}
	if !types.Comparable(t) {
		own += "\t_ func()\n"
	}
	if promoted == "" {
		return "struct {\n" + own + "}"
	}
	inner := f.name(t.Obj()) + "_promoted"
	return fmt.Sprintf("struct {\n%s\t%s\n}\ntype %[2]s struct {\n%s}", own, inner, promoted)
}

func jsonName(tag string) string {
	key, _, _ := strings.Cut(reflect.StructTag(tag).Get("json"), ",")
	if key == "" || key == "-" {
		return ""
	}
	return ", JSON_" + identifier(key)
}

// fieldNames lists the exported fields of a struct and of all that it embeds.
func fieldNames(t types.Type, seen map[*types.Struct]bool) (names []string) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	s, isStruct := t.Underlying().(*types.Struct)
	if !isStruct || seen[s] {
		return nil
	}
	seen[s] = true
	for field := range s.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fieldNames(field.Type(), seen)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// methods declares a type's exported methods, promoted ones included, and those
// that let it implement a sealed interface.
func (f flattener) methods(t *types.Named) (source string) {
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		m := selection.Obj()
		if !m.Exported() && !seals(m) {
			continue
		}
		receiver := f.instance(t.Obj())
		if ofValue.Lookup(m.Pkg(), m.Name()) == nil {
			receiver = "*" + receiver
		}
		signature := strings.TrimPrefix(f.text(m.Type()), "func")
		source += fmt.Sprintf("func (%s) %s%s\n", receiver, m.Name(), signature)
	}
	return source
}

// seals reports whether an exported interface asks for an unexported method.
func seals(method types.Object) bool {
	scope := method.Pkg().Scope()
	return slices.ContainsFunc(scope.Names(), func(name string) bool {
		object := scope.Lookup(name)
		return object.Exported() && types.IsInterface(object.Type()) &&
			types.NewMethodSet(object.Type()).Lookup(method.Pkg(), method.Name()) != nil
	})
}
