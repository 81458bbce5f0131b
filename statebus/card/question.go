package card

import (
	"cmp"
	"fmt"
	"strings"

	"docket/playbooks/host"
	"docket/playbooks/run"
)

// question writes who is asked, the question as it stands, and how to answer.
func (c *card) question(p *page, s run.Step) {
	w, spared := s.Wait, s.Wait.Given
	if w.NotStarter {
		spared = append([]run.Person{c.Event.By}, spared...)
	}
	c.address(p, w.Audience(), w.People, spared)
	question := strings.TrimSpace(w.Question)
	c.mentioning(p, question, w.Mentions)
	links(p, w.Files)
	switch {
	case strings.Contains(question, "\n") || len(w.Files) > 0:
		p.text("\n")
	case question != "" && strings.ContainsAny(question[len(question)-1:], ".?!"):
		p.text(" ")
	case question != "":
		p.text(" · ")
	}
	if c.Outcome != "" {
		p.text("(" + c.Outcome + ")")
		return
	}
	p.text(strings.TrimSpace("Reply " + c.replies(s) + " " + c.terms(w, s.Note)))
}

// replies names the words that answer a step's question.
func (c *card) replies(s run.Step) string {
	if s.Wait.Plain {
		return "with " + cmp.Or(c.short(oneLine(s.Wait.Form)), "your answer")
	}
	var words []string
	for _, word := range host.Accepted(run.Run{State: run.Waiting, Steps: []run.Step{s}}) {
		if word.Name == host.Revise {
			words = []string{strings.Join(append(words, c.Prefix+word.Name+" <what to change>"), ", ")}
			continue
		}
		if word.Value {
			return c.Prefix + word.Name + " " + cmp.Or(c.short(oneLine(s.Wait.Form)), "and your answer")
		}
		if word.Answers {
			words = append(words, c.Prefix+word.Name)
		}
	}
	return strings.Join(words, " or ")
}

// terms returns how far a wait has come and when it ends, in brackets.
func (c *card) terms(w *run.Wait, note string) string {
	var terms []string
	if note != "" {
		terms = append(terms, c.short(oneLine(note)))
	}
	if starter := c.Event.By.String(); w.NotStarter && starter != "" {
		terms = append(terms, "not "+c.short(oneLine(starter))+", who started this")
	}
	if w.Count > 1 {
		names := make([]string, len(w.Given))
		for i, person := range w.Given {
			names[i] = oneLine(person.String())
		}
		if len(names) == 0 {
			terms = append(terms, fmt.Sprintf("%d approvals needed", w.Count))
		} else {
			terms = append(terms, fmt.Sprintf("%d of %d so far: %s", len(names), w.Count, c.short(strings.Join(names, ", "))))
		}
	}
	if n := len(w.Tickets); n > 5 {
		terms = append(terms, fmt.Sprintf("still open: %s and %d more", strings.Join(w.Tickets[:4], ", "), n-4))
	} else if n > 0 {
		terms = append(terms, "still open: "+strings.Join(w.Tickets, ", "))
	}
	if w.Escalation.Told {
		terms = append(terms, "escalated at "+c.clock(w.Escalation.At))
	}
	if w.Reminders > 0 {
		terms = append(terms, fmt.Sprint("reminder ", w.Reminders))
	}
	if !w.Until.IsZero() {
		terms = append(terms, "until "+c.clock(w.Until))
	}
	if len(terms) == 0 {
		return ""
	}
	return "(" + strings.Join(terms, "; ") + ")"
}
