package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// What an expression may say of people.
const (
	maxPeople = 100
	maxName   = 254 // bytes, as of a mail address
)

// People is a list of groups, mail addresses and user ids, and of expressions that give
// those or people.
type People []*Template

// People checks the expressions in a list, and returns the names that are written out.
func (s Scope) People(list People) []strict.At[string] {
	for _, t := range list {
		if kind := s.Template(t); !kind.Can(String | Number | Object | List) {
			s.Faults.Errorf(t.Pos(), "this is %s, which names nobody; give a person, as in {{ ticket.creator }}", kind.Kinds)
		}
	}
	return list.Written()
}

// Written returns the names that are written out.
func (list People) Written() (names []strict.At[string]) {
	for _, t := range list {
		if name, ok := t.Literal(); ok {
			names = append(names, strict.At[string]{Value: name, Pos: t.Pos()})
		}
	}
	return names
}

// Computed reports whether there is an expression in the list.
func (list People) Computed() bool { return len(list.Written()) < len(list) }

// String returns the list as it is written.
func (list People) String() string {
	var entries []string
	for _, t := range list {
		entries = append(entries, t.String())
	}
	return strings.Join(entries, ", ")
}

// Value returns whom the list names, each once. A name is the ID of its entry. Of the
// texts that expressions give, it leaves out those that knows does not, unless that is nil.
func (list People) Value(env Env, knows func(name string) bool) (all []run.Person, _ error) {
	for _, t := range list {
		people := []run.Person{{ID: t.String()}}
		if len(t.exprs) > 0 {
			v, err := t.Value(env)
			if err != nil {
				return nil, err
			}
			if people, err = peopleIn(v, knows); err != nil {
				return nil, t.exprs[0].errorf("%v", err)
			}
		}
		for _, p := range people {
			if !slices.Contains(run.IDs(all), p.ID) {
				all = append(all, p)
			}
		}
	}
	return all, nil
}

// peopleIn reads a person, a name, or a list of those. What is empty is nobody, and so is
// an automation, which would never answer.
func peopleIn(v any, knows func(string) bool) (people []run.Person, _ error) {
	var p run.Person
	switch v := v.(type) {
	case nil:
	case bool:
		return nil, errors.New("it is true or false, and must be a person, a name or a list of those")
	case []any:
		for _, item := range v {
			some, err := peopleIn(item, knows)
			if err != nil {
				return nil, err
			}
			if people = append(people, some...); len(people) > maxPeople {
				return nil, fmt.Errorf("it gives more than %d people; name a group", maxPeople)
			}
		}
	case map[string]any:
		if _, ok := v["id"]; !ok && v["email"] == nil {
			return nil, errors.New("it is an object with neither id nor email, and so no person")
		}
		if v["role"] != string(run.Bot) {
			p.ID, p.Name = cmp.Or(Text(v["id"]), Text(v["email"])), cmp.Or(Text(v["name"]), Text(v["email"]))
		}
	default:
		if name := strings.TrimSpace(Text(v)); knows == nil || name != "" && knows(name) {
			p.ID = name
		}
	}
	if len(p.ID) > maxName {
		return nil, fmt.Errorf("it has more than %d bytes, and so is no name", maxName)
	}
	if p.ID != "" {
		people = append(people, run.Person{ID: oneLine(p.ID), Name: text.Bytes.Head(oneLine(p.Name), maxName)})
	}
	return people, nil
}
