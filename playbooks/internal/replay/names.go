package replay

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// mask is the one way by which a text of a past run gets into a script.
type mask struct {
	redact  func(string) string
	aliases *aliases // nil keeps people's names
}

func (m mask) text(s string) string {
	if m.redact != nil && s != "" {
		s = m.redact(s)
	}
	if m.aliases != nil {
		s = m.aliases.replace(s)
	}
	return s
}

// value is text for each string of a value. A person in it goes by their address, as all do
// on the ticket in memory.
func (m mask) value(data run.JSON) run.JSON {
	if data == nil {
		return nil
	}
	v, _ := eval.Decode(data) // It was stored as JSON.
	eachPerson(v, func(p run.Person, object map[string]any) {
		if p.Email != "" {
			object["id"] = strings.ToLower(p.Email)
		}
	})
	v, _ = eval.Rewrite(v, m.text)
	return eval.Encode(v)
}

// normal returns a value in the one spelling that [mask.value] has.
func normal(data run.JSON) run.JSON { return mask{}.value(data) }

// address returns the name by which a case knows a person.
func (m mask) address(p run.Person) string {
	if p.Email == "" && p.ID != "" && m.aliases != nil {
		return m.aliases.address(p.ID, p.Name)
	}
	return m.text(cmp.Or(p.Email, p.ID))
}

// eachPerson finds the people in a value, by the keys that docket gives them.
func eachPerson(v any, found func(run.Person, map[string]any)) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			eachPerson(item, found)
		}
	case map[string]any:
		var p run.Person
		if v["id"] != nil && v["role"] != nil && json.Unmarshal(eval.Encode(v), &p) == nil {
			found(p, v)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachPerson(v[key], found)
		}
	}
}

// peopleIn returns all whom a run and its ticket know.
func peopleIn(past Past) (people []run.Person) {
	for _, data := range []run.JSON{eval.Encode(past.Run), eval.Encode(past.Ticket)} {
		v, _ := eval.Decode(data)
		eachPerson(v, func(p run.Person, _ map[string]any) { people = append(people, p) })
	}
	return people
}

// signature matches a name before its address, as in a commit or the head of a mail.
var signature = lazy.Regexp(`(\p{Lu}\p{Ll}+(?:[ '-]\p{Lu}\p{Ll}+){1,3})"? <(` + mailAddress + `)>`)

// strangers returns those whom the run has met outside the workspace, as far as its texts and
// files give their names beside their addresses.
func (s *source) strangers() []run.Person {
	people := []run.Person{s.Run.Cause().By}
	var search func(v any)
	search = func(v any) {
		switch v := v.(type) {
		case string:
			if inner, err := eval.Decode([]byte(v)); err == nil {
				search(inner)
				return
			}
			plain, _ := unescape(v)
			for _, m := range signature().FindAllStringSubmatch(plain, -1) {
				people = append(people, run.Person{Name: m[1], Email: m[2]})
			}
		case []any:
			for _, item := range v {
				search(item)
			}
		case map[string]any:
			people = append(people, contactIn(v)...)
			for _, key := range slices.Sorted(maps.Keys(v)) {
				search(v[key])
			}
		}
	}
	search(string(eval.Encode([]any{s.Run, s.Ticket, s.files})))
	return people
}

var nameKey = lazy.Regexp(`(?i)^(user|display|full|real|first|last|given|family|sur)?_?name$`)

// contactIn returns the person, if any, whose name and address some API has put in an object.
func contactIn(object map[string]any) (people []run.Person) {
	var p run.Person
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch text, _ := object[key].(string); {
		case nameKey.MatchString(key):
			p.Name += text + " "
		case strings.Contains(strings.ToLower(key), "mail") && strings.Contains(text, "@"):
			p.Email = text
		}
	}
	if role := object["role"]; p.Email == "" || role == string(run.Bot) || role == string(run.Agent) {
		return nil
	}
	return []run.Person{p}
}
