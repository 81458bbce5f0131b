package eval

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"docket/playbooks/run"
)

// mentions collects those whom one template calls. While it is rendered, each stands as a
// mark that begins with a random number, which no value can hold and which never leaves.
type mentions struct {
	mark   string // empty if they stand as their names
	people []run.Person
}

const markEnd = "\ufdd1" // a noncharacter, which no escaping touches

// mention is the function of that name. Where nobody can be notified, it gives "@Ana".
func mention(args ...any) (any, error) {
	people, err := peopleIn(args[1], nil)
	if err != nil {
		return nil, fmt.Errorf("mention cannot take that: %w", err)
	}
	var names []string
	for _, p := range people {
		name := "@" + p.String()
		if m := args[0].(*meter).mentions; m != nil {
			if len(m.people) == maxPeople {
				return nil, fmt.Errorf("a text can mention at most %d people; name a group", maxPeople)
			}
			if m.mark != "" {
				name = fmt.Sprint(m.mark, len(m.people), markEnd)
			}
			m.people = append(m.people, p)
		}
		names = append(names, name)
	}
	return strings.Join(names, ", "), nil
}

// Comment is [Template.Markdown], and also says where mention has put whom.
func (t *Template) Comment(env Env) (markdown string, calls []run.Mention, _ error) {
	m := &mentions{mark: fmt.Sprint("\ufdd0", rand.Uint64(), markEnd)}
	env.mentions = m
	text, err := t.Markdown(env)
	parts := strings.Split(text, m.mark)
	var out strings.Builder
	out.WriteString(parts[0])
	for _, part := range parts[1:] {
		number, rest, _ := strings.Cut(part, markEnd)
		i, err := strconv.Atoi(number)
		if err != nil || i < 0 || i >= len(m.people) { // An expression has cut the mark.
			out.WriteString(part)
			continue
		}
		start := out.Len()
		out.WriteString(escapeMarkdown("@"+m.people[i].String(), "", ""))
		calls = append(calls, run.Mention{Start: start, End: out.Len(), Who: m.people[i]})
		out.WriteString(rest)
	}
	return out.String(), calls, err
}

// Question is [Template.Text], and also says whom mention has named in it.
func (t *Template) Question(env Env) (text string, called []run.Person, err error) {
	env.mentions = new(mentions)
	text, err = t.Text(env)
	return text, env.mentions.people, err
}
