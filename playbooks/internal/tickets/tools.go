package tickets

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// tool offers an operation to models, on the server that docket has built in. A call
// turns into the same effects as a ticket step, so no model or server holds the token.
type tool struct {
	name, help         string
	required, optional string // the names of its arguments, with blanks between them
	plan               func(a arguments) ops
}

type ops = []run.TicketOp

// arguments holds those of every tool. A model knows them in lower case.
type arguments struct {
	Key         string              `reaches:"true" help:"The ticket's id. Leave it out for the ticket of this run."`
	List        string              `reaches:"true" help:"A list's id or name."`
	Parent      string              `reaches:"true" help:"The id of the ticket that the new or wanted ones are subtasks of."`
	Tickets     []string            `reaches:"true" help:"The ids of other tickets."`
	Comment     string              `help:"Markdown."`
	Status      string              `help:"The name of a status."`
	Title       string              `help:"One line."`
	Description string              `help:"Markdown."`
	Name        string              `help:"The file's name."`
	Content     string              `help:"The file's text."`
	Text        string              `help:"Words that must all be in the title or the description."`
	Priority    *string             `help:"urgent, high, normal, low or none."`
	Due         *string             `help:"A day such as 2027-03-31, a time such as 2027-03-31T17:00, or none."`
	Last        int                 `help:"How many of the newest to take. By default, 50."`
	Items       []string            `help:"The names or ids of checklist items."`
	Labels      []string            `help:"Tags."`
	People      []string            `help:"Mail addresses, user ids or groups."`
	Fields      map[string]run.JSON `help:"Values by the name of their custom field. null clears one."`
	Closed      bool                `help:"Whether closed tickets count."`
}

// argument returns the tags of an argument, and the part of its schema that gives its type.
func argument(name string) (_ reflect.StructTag, schema string) {
	f, ok := reflect.TypeFor[arguments]().FieldByNameFunc(func(s string) bool { return strings.ToLower(s) == name })
	if !ok {
		return "", ""
	}
	return f.Tag, map[reflect.Kind]string{
		reflect.String: `"type":"string"`, reflect.Slice: `"type":"array","items":{"type":"string"}`,
		reflect.Map: `"type":"object"`, reflect.Bool: `"type":"boolean"`,
		reflect.Pointer: `"type":"string"`, reflect.Int: `"type":"integer"`,
	}[f.Type.Kind()]
}

// tools holds the tools by name, and readTools names those that change nothing.
var tools, readTools = func() (all map[string]tool, reads []string) {
	all = map[string]tool{}
	for _, r := range table {
		if o, ok := r.value.(offered); ok {
			t := o.tool()
			all[t.name] = t
			if _, ok := o.(reader); ok {
				reads = append(reads, t.name)
			}
		}
	}
	return all, reads
}()

// Names returns the names of the tools, in order.
func Names() []string { return slices.Sorted(maps.Keys(tools)) }

// Server returns what config would say of this server.
func Server() run.Server {
	reads := slices.Sorted(slices.Values(readTools))
	return run.Server{Reads: reads, Profiles: map[string][]string{"read": reads, "write": Names()}}
}

// Reaches reports whether an argument leads away from the run's ticket and its list.
func Reaches(name string) bool {
	tags, _ := argument(name)
	return tags.Get("reaches") != ""
}

// Describe returns a tool with those of its arguments that are usable, unless it
// cannot do without another.
func Describe(name string, usable func(argument string) bool) (llm.Tool, bool) {
	t, ok := tools[name]
	required, properties := strings.Fields(t.required), map[string]run.JSON{}
	for key := range strings.FieldsSeq(t.required + " " + t.optional) {
		if usable(key) {
			tags, schema := argument(key)
			properties[key] = fmt.Appendf(nil, `{%s,"description":%q}`, schema, tags.Get("help"))
		} else if slices.Contains(required, key) {
			ok = false
		}
	}
	schema := map[string]any{
		"type": "object", "properties": properties, "required": required, "additionalProperties": false,
	}
	return llm.Tool{Name: name, Description: t.help, Schema: eval.Encode(schema)}, ok
}

// Plan returns the operations that a call comes to, in order. There is at least one.
func Plan(name string, args run.JSON) ([]run.TicketOp, error) {
	t, ok := tools[name]
	if !ok {
		return nil, fmt.Errorf("the server %s has no tool %q%s", run.Tickets, name, strict.Suggest(name, Names()))
	}
	a, err := t.read(args)
	if err != nil {
		return nil, err
	}
	planned := slices.DeleteFunc(t.plan(a), idle)
	if len(planned) == 0 {
		return nil, fmt.Errorf("there is nothing to change; give %s", strict.Or(strings.Fields(t.optional)[1:]))
	}
	for i := range planned {
		planned[i].ID = a.Key
	}
	return planned, nil
}

// read decodes a call's arguments. An empty one counts as left out, as models mean it.
func (t tool) read(args run.JSON) (a arguments, _ error) {
	v, _ := eval.Decode(args)
	object, ok := v.(map[string]any)
	if !ok {
		return a, errors.New("the arguments must be an object")
	}
	keys := slices.Sorted(maps.Keys(object))
	if err := t.knows(keys); err != nil {
		return a, err
	}
	for _, key := range keys {
		empty := slices.Contains([]string{"", "[]", "{}"}, strings.TrimSpace(eval.Text(object[key])))
		if object[key] == nil || empty && key != "content" {
			delete(object, key)
		} else if json.Unmarshal(eval.Encode(map[string]any{key: object[key]}), &a) != nil {
			_, schema := argument(key)
			return a, fmt.Errorf("%s must be {%s}", key, schema)
		}
	}
	return a, cmp.Or(t.complete(slices.Collect(maps.Keys(object))), priority.settle(a.Priority), dueDay.settle(a.Due))
}

// CheckKeys returns what is wrong with a call that has these arguments, whatever their values.
func CheckKeys(name string, keys []string) error {
	t, ok := tools[name]
	if !ok {
		return nil // the grant says so
	}
	return cmp.Or(t.knows(keys), t.complete(keys))
}

// knows returns an error for the first key that is none of the tool's arguments.
func (t tool) knows(keys []string) error {
	known := strings.Fields(t.required + " " + t.optional)
	for _, key := range keys {
		if !slices.Contains(known, key) {
			return fmt.Errorf("there is no argument %.40q%s", key, strict.Suggest(key, known))
		}
	}
	return nil
}

// complete returns an error for the first required argument that is not among keys.
func (t tool) complete(keys []string) error {
	for key := range strings.FieldsSeq(t.required) {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("the argument %s is missing", key)
		}
	}
	return nil
}
