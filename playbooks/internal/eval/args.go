package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Params names the positional arguments of a command. If the last name ends in
// "...", it takes the rest of the line.
type Params []string

// Param returns a parameter's name, and whether it takes the rest of the line.
func Param(written string) (name string, rest bool) { return strings.CutSuffix(written, "...") }

func (p Params) names() []string {
	names := make([]string, len(p))
	for i := range p {
		names[i], _ = Param(p[i])
	}
	return names
}

// Has reports whether a key is among the parameters.
func (p Params) Has(key string) bool { return slices.Contains(p.names(), key) }

// SameName reports whether a typed key means a declared one. Case, hyphens,
// underscores and the Unicode form of an accent do not matter.
func SameName(a, b string) bool {
	plain := strings.NewReplacer("-", "", "_", "")
	return strings.EqualFold(norm.NFC.String(plain.Replace(a)), norm.NFC.String(plain.Replace(b)))
}

// Bind turns a command's arguments into an object of type t. Its errors are
// clauses for the person who typed them.
func (p Params) Bind(c run.Command, t *Type) (map[string]any, error) {
	if len(c.Args) > 0 && len(c.Args[0].Rest) > run.MaxArguments {
		return nil, fmt.Errorf("the arguments are longer than %d characters", run.MaxArguments)
	}
	b := binding{t: t, known: append(t.Keys(), p.names()...), values: map[string]any{}}
	args, fault := c.Args, c.Fault
	for len(args) > 0 {
		next := slices.IndexFunc(p.names(), func(name string) bool { return b.values[name] == nil })
		var name string
		var rest bool
		if next >= 0 {
			name, rest = Param(p[next])
		}
		var err error
		taken := 1
		switch arg := args[0]; {
		case rest && b.key(arg) == "" && !arg.Flag:
			taken, fault = b.rest(name, args), ""
		case arg.Key != "":
			err = b.named(arg)
		case name == "":
			err = fmt.Errorf("%q is one argument too many", arg.Value)
		default:
			b.set(name, arg.Value)
		}
		if err != nil && fault == "" {
			return nil, err
		}
		args = args[taken:]
	}
	if fault != "" {
		return nil, errors.New(fault)
	}
	return b.values, nil
}

type binding struct {
	t      *Type
	known  []string
	values map[string]any
}

// key returns the declared key that an argument names, if any.
func (b *binding) key(arg run.Arg) string {
	if i := slices.IndexFunc(b.known, func(key string) bool { return SameName(key, arg.Key) }); i >= 0 && arg.Key != "" {
		return b.known[i]
	}
	return ""
}

func (b *binding) set(key string, v any) {
	field, _ := b.t.Field(key)
	b.values[key] = field.Coerce(v)
}

func (b *binding) named(arg run.Arg) error {
	key := cmp.Or(b.key(arg), arg.Key)
	field, ok := b.t.Field(key)
	switch {
	case !ok || arg.Flag && b.key(arg) == "": // a misspelt --dry-run must never start a real run
		if near, ok := strict.Nearest(key, append(b.known, "dry-run")); ok {
			return fmt.Errorf("there is no argument %q (did you mean %q?)", key, near)
		}
		return fmt.Errorf("there is no argument %q", key)
	case b.values[key] != nil:
		return fmt.Errorf("%s is given twice", key)
	case arg.Flag && !field.Can(Bool):
		return fmt.Errorf("%s needs a value, as in %s=…", key, key)
	case arg.Flag:
		b.values[key] = true
	default:
		b.set(key, arg.Value)
	}
	return nil
}

// rest binds the line up to the named arguments at its end, and returns how
// many arguments that was.
func (b *binding) rest(name string, args []run.Arg) int {
	end := len(args)
	for b.key(args[end-1]) != "" {
		end--
	}
	switch field, _ := b.t.Field(name); {
	case end == 1 && args[0].Key == "":
		b.set(name, args[0].Value)
	case field.kinds() == List:
		items := []any{}
		for _, arg := range args {
			if arg.Key != "" {
				break
			}
			items = append(items, strings.TrimSuffix(arg.Value, ","))
		}
		b.set(name, items)
		return len(items)
	case end < len(args):
		b.set(name, strings.TrimSpace(strings.TrimSuffix(args[0].Rest, args[end].Rest)))
	default:
		b.set(name, args[0].Rest)
	}
	return end
}

// Usage shows how to give an object of type t, less the keys that are fixed:
// <service: api|web> [note=…] [--force].
func (p Params) Usage(t *Type, fixed []string) string {
	var words []string
	add := func(key, word string, bare bool) {
		field, _ := t.Field(key)
		optional := slices.Contains(fixed, key) || t != nil && (!slices.Contains(t.Required, key) || field != nil && field.Default != nil)
		switch {
		case optional:
			word = "[" + word + "]"
		case !bare:
			word = "<" + word + ">"
		}
		words = append(words, word)
	}
	for _, written := range p {
		name, _ := Param(written)
		if field, _ := t.Field(name); field.Choices() != "" {
			written += ": " + field.Choices()
		}
		add(name, written, false)
	}
	for _, key := range t.Keys() {
		switch field := t.Fields[key]; {
		case p.Has(key), slices.Contains(fixed, key):
		case field.kinds() == Bool:
			add(key, "--"+key, true)
		default:
			add(key, key+"="+cmp.Or(field.Choices(), "…"), true)
		}
	}
	return strings.Join(words, " ")
}

// Choices returns the values of a short enum as "api|web", and otherwise nothing.
func (t *Type) Choices() string {
	const most = 8
	if choices := t.choices(); len(choices) <= most {
		return strings.Join(choices, "|")
	}
	return ""
}
