package replay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// answersOf returns what was said to settle the question of an attempt.
func (s *source) answersOf(def *machine.Step, a run.Step, cast *cast) (turns []cases.Turn) {
	say := func(word, text string, by run.Person) {
		turns = append(turns, cases.Turn{Comment: s.command(word, s.text(text)), By: cast.name(by)})
	}
	_, asks := def.Kind.(*kinds.Ask)
	switch t := troubleOf(a); {
	case !def.Waits:
	case t.State == run.Rejected:
		say("reject", t.Reason, t.By)
	case len(def.Chats) > 0:
		var output struct{ Reply *struct{ Text string } }
		if json.Unmarshal(a.Output, &output) == nil && output.Reply != nil {
			turns = append(turns, cases.Turn{Reply: &cases.Reply{Text: cmp.Or(s.text(output.Reply.Text), " ")}})
		} else if text := evidenceOf(a, "reply"); text != "" {
			turns = append(turns, cases.Turn{Reply: &cases.Reply{Text: s.text(text), Failed: true}})
		}
	case wasSentBack(a):
		said := approvalOf(a)
		say("revise", cmp.Or(item(said.Notes, 0), "Once more."), item(said.By, 0))
	case a.Output == nil:
	case def.Approves:
		said := approvalOf(a)
		for i := range max(len(said.By), 1) {
			say("approve", item(said.Notes, i), item(said.By, i))
		}
	case asks:
		answer, _ := eval.Decode(s.value(a.Output))
		by := cast.name(s.personCalled(answeredBy(a)))
		turns = append(turns, cases.Turn{Comment: s.command("answer", eval.Text(answer)), By: by})
	}
	return turns
}

// item returns an item of a list, or zero if the list is shorter.
func item[T any](list []T, i int) (v T) {
	if i < len(list) {
		return list[i]
	}
	return v
}

// plainWords matches a text in which nothing can be taken for an argument with a key.
var plainWords = lazy.Regexp(`^[\pL\pN](-?[\pL\pN ,.!?@/])*$`)

// command returns a control word with a text. That goes on a line of its own if it could be
// read otherwise, such as for the number or the name of a run.
func (s *source) command(word, text string) string {
	first, _, _ := strings.Cut(text, " ")
	namesRun := word != "answer" && (strings.Trim(first, "0123456789") == "" || strings.EqualFold(first, s.Run.Playbook.Name))
	if plainWords.MatchString(text) && !namesRun {
		return "!" + word + " " + text
	}
	return strings.TrimSpace("!" + word + "\n" + text)
}

// personCalled returns whom a step's note means, or nobody if that is not sure.
func (s *source) personCalled(name string) (found run.Person) {
	for _, p := range slices.Concat(peopleIn(s.Past), s.options.People) {
		if p.String() == name && found.ID != "" && found.ID != p.ID {
			return run.Person{}
		} else if p.String() == name && found.ID == "" {
			found = p
		}
	}
	return found
}

// cast names people for a case, and notes the groups that they were in.
type cast struct {
	mask
	nameless bool
	groups   map[string][]string
}

// name returns what a case calls somebody who speaks. The empty name is somebody who may.
func (c *cast) name(p run.Person) string {
	if c.nameless {
		return ""
	}
	return c.member(p)
}

func (c *cast) member(p run.Person) string {
	name, groups := c.address(p), p.Groups
	switch p.Role {
	case run.Bot:
		return "clickbot"
	case run.Agent:
		return p.ID
	case run.Guest:
		groups = append(slices.Clip(groups), "guests")
	}
	for _, group := range groups {
		if !slices.Contains(c.groups[group], name) {
			c.groups[group] = append(c.groups[group], name)
		}
	}
	return name
}
