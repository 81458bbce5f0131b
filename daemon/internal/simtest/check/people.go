package check

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"docket/clickup/clickupsim"
)

// audience is whom a playbook puts a question to.
type audience struct {
	By       names
	Escalate struct {
		After time.Duration
		To    names
	}
}

type inquiry struct {
	Audience audience `yaml:",inline"`
	Plain    bool
}

// UnmarshalYAML allows for the short form, which is only the question.
func (q *inquiry) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return nil
	}
	type long inquiry
	return node.Decode((*long)(q))
}

// admits reports whether a message is from somebody whom the question of a step was put to, or
// had been escalated to by then. Asked is a record that shows the question.
func (a *audit) admits(to audience, asked *Record, path string, m *message) bool {
	began := asked.Run.Step(path).Started
	late := len(to.Escalate.To) > 0 && !m.posted.Comment.Date.Before(began.Add(to.Escalate.After-clockSlack))
	return a.names(to.By, asked, m) || late && a.names(to.Escalate.To, asked, m)
}

// clockSlack is how far docket's idea of ClickUp's clock may be off.
const clockSlack = 2 * time.Second

// names is [History.allowed] for a list that may have expressions. It knows the few that the
// playbooks under test use, and works them out from the simulator's log.
func (a *audit) names(list names, asked *Record, m *message) bool {
	return a.allowed(m.author(), list) || slices.ContainsFunc(list, func(name string) bool {
		return slices.ContainsFunc(a.tickets[asked.Ticket()].states, func(s change) bool {
			switch {
			case s.Seq > asked.Change.Seq:
			case name == "{{ ticket.creator }}":
				return s.Task.Creator == m.author()
			case name == "{{ ticket.assignees }}":
				return slices.Contains(s.Task.Assignees, m.author())
			}
			return false
		}) || name == "{{ event.by }}" && a.isStarter(asked.Run, m) || name == "chat" && m.inChat
	})
}

// isStarter reports whether a message is from whoever started a run. The log has no id for
// somebody who is only in Teams.
func (a *audit) isStarter(r *Run, m *message) bool {
	return r.Event.By.ID == m.author() || m.author() == "" && strings.HasPrefix(r.Event.By.ID, "teams:")
}

// awaited reports whether a message that is no command could answer a plain question on the
// ticket of a record: one that was put before it, to its author.
func (a *audit) awaited(m *message, by *Record) bool {
	return slices.ContainsFunc(a.tickets[by.Ticket()].records, func(r *Record) bool {
		return r.Run != nil && r.Change.Seq < m.posted.Seq && slices.ContainsFunc(r.Run.Steps, func(s Step) bool {
			spec := a.playbook(r.Run.Playbook).step(s.Path)
			return s.Wait.asks() && spec != nil && spec.Ask != nil && spec.Ask.Plain && a.admits(spec.Ask.Audience, r, s.Path, m)
		})
	})
}

// questions checks that an ask step gets its answer from somebody whom it has asked.
func (a *audit) questions() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			for _, s := range t.to.Run.Steps {
				spec := a.playbook(t.to.Run.Playbook).step(s.Path)
				if spec == nil || spec.Ask == nil || t.from == nil || s.Status != "succeeded" || !t.from.Run.Step(s.Path).Wait.asks() {
					continue
				}
				if !slices.ContainsFunc(slices.Concat(t.commands, a.overwritten(t)), func(m *message) bool {
					return m.says("answer") && (m.isCommand() || spec.Ask.Plain) && a.admits(spec.Ask.Audience, t.from, s.Path, m)
				}) {
					a.flag(Approved, t.to.Change.Moment, "%s got past %s without an answer that counts", t.to.Run, s.Path)
				}
			}
		}
	}
}

// overwritten returns the comments of docket's that somebody has written over, and that a
// transition is the first to answer. Whoever edits a comment speaks as its author, which is a
// stated limit.
func (a *audit) overwritten(t transition) (all []*message) {
	for _, c := range a.tickets[t.to.Ticket()].tampered {
		if c.Comment == nil || c.Comment.Deleted || c.Seq > t.to.Change.Seq {
			continue
		}
		id := c.Comment.ID
		answered := slices.Contains(t.to.Answers, id) && !slices.Contains(t.from.Answers, id)
		if answered && a.standing[id] != nil && !strings.Contains(Unlinked(c.Comment), sentinelPrefix) {
			all = append(all, &message{id: id, posted: c, text: typed(c.Comment.Blocks)})
		}
	}
	return all
}

// copies checks that a copy on a ticket repeats a reply that its author has written in a
// chat, and is made once.
func (a *audit) copies() {
	first := map[string]*Record{}
	for _, r := range a.Records {
		if r.Copy == nil {
			continue
		}
		said, typed := a.said[r.Copy.ID]
		switch earlier, at := first[r.Copy.ID], r.Change.Moment; {
		case !typed:
			a.flag(Approved, at, "docket copied %s, which no person has typed", r.Copy.ID)
		case said.Comment.Author != "" && said.Comment.Author != r.Copy.By.ID:
			a.flag(Approved, at, "the copy of %s names somebody who has not written it", r.Copy.ID)
		case !strings.Contains(fold(r.Text+" "+r.Copy.Secret), fold(said.Comment.Text)):
			a.flag(NoGuess, at, "the copy of %s does not say %q", r.Copy.ID, said.Comment.Text)
		case earlier != nil && (earlier.Ticket() != r.Ticket() || !a.meddled(a.tickets[r.Ticket()], at)):
			a.flag(ActsOnce, at, "%s was copied as comment %s, and again as %s", r.Copy.ID, earlier.Change.Comment.ID, r.Change.Comment.ID)
		}
		first[r.Copy.ID] = r
	}
}

// Copied reports whether a message in a chat is on a ticket.
func (h *History) Copied(message string) bool {
	return slices.ContainsFunc(h.Records, func(r *Record) bool { return r.Copy != nil && r.Copy.ID == message })
}

// mentions checks that a step's comment calls no more people than its playbook has asked for.
// In the playbooks under test, each mention is of one person.
func (a *audit) mentions() {
	for _, r := range a.Records {
		tags := slices.DeleteFunc(slices.Clone(r.Change.Comment.Blocks), func(b clickupsim.Block) bool { return b.Mention == "" })
		if r.Effect == "" || len(tags) == 0 {
			continue
		}
		if a.actor(a.request(r.Change), func(_ *course, s Step, spec *step) bool {
			if s.Effect != r.Effect || spec == nil {
				return s.Effect == r.Effect
			}
			text, _ := spec.Ticket["comment"].(string)
			return len(tags) <= strings.Count(text, "mention(")
		}) == nil {
			a.flag(NoGuess, r.Change.Moment, "comment %s mentions somebody, and its step does not", r.Change.Comment.ID)
		}
	}
}
