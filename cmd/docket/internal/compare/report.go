package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"docket/playbooks"
	"docket/playbooks/run"
)

// fewValues is the most values on either side for which a field gets a table of choices.
const fewValues = 8

// Report is how often a playbook agreed with people.
type Report struct {
	Playbook string `json:"playbook"`
	Version  string `json:"version"`
	Source   string `json:"source"` // "shadow" or "dry"

	Partial bool   `json:"partial"`           // it has not got through all of its tickets,
	Stopped string `json:"stopped,omitempty"` // and why

	Tickets   int `json:"tickets"`
	Agreed    int `json:"agreed"`    // in every field
	Undecided int `json:"undecided"` // a choice hung on a person, or on a step that writes
	Failed    int `json:"failed"`

	Fields      []Field        `json:"fields"`
	Differences []Difference   `json:"differences"`
	LeftOut     map[string]int `json:"leftOut"` // how many other tickets, by the reason
	Notes       []string       `json:"notes"`   // what it cannot know
	Tokens      int            `json:"tokens"`
	CostUSD     float64        `json:"costUsd"`

	Cases []playbooks.TestCase `json:"-"` // one for each difference

	basis   string // where the runs are from, as a sentence
	planned int    // how many runs were to be made
}

// Field is the agreement in one field.
type Field struct {
	Name    string   `json:"name"`
	Tickets int      `json:"tickets"` // on which it can be told
	Agreed  int      `json:"agreed"`
	Choices []Choice `json:"choices,omitempty"` // if there are few values
}

// Choice counts the tickets on which the playbook chose one value and people one.
type Choice struct {
	Playbook string `json:"playbook"`
	People   string `json:"people"`
	Tickets  int    `json:"tickets"`
}

// Difference is a ticket on which the playbook did not agree with people.
type Difference struct {
	Ticket string  `json:"ticket"`
	URL    string  `json:"url"`
	Title  string  `json:"title"`
	Why    string  `json:"why,omitempty"` // the run has made no choice
	Fields []Value `json:"fields"`
}

// Value is what each side has in one field.
type Value struct {
	Name     string `json:"name"`
	Playbook string `json:"playbook"`
	People   string `json:"people"`
}

func (c *comparison) report(stopped string) *Report {
	ref, used := c.Playbook.Ref(), c.Guard.Used()
	r := &Report{
		Playbook: ref.Name, Version: ref.Version, Source: "dry", LeftOut: c.leftOut,
		Fields: []Field{}, Differences: []Difference{}, Partial: stopped != "", Stopped: stopped,
		Tokens: used.Tokens, CostUSD: used.Cost.USD(), basis: c.basis(), planned: c.planned,
	}
	if c.shadow {
		r.Source = "shadow"
	}
	known := c.choices()
	for _, f := range fieldsOf(known) {
		r.Fields = append(r.Fields, Field{Name: f.String()})
	}
	for _, s := range c.samples {
		verdicts := c.judge(s, known)
		if r.count(s, verdicts) && c.Cases {
			r.Cases = append(r.Cases, c.caseFor(s, verdicts))
		}
	}
	for i, f := range fieldsOf(known) {
		rows, columns := r.Fields[i].sides()
		if max(len(rows), len(columns)) > fewValues || f.part == run.PartTitle || f.part == run.PartDescription {
			r.Fields[i].Choices = nil
		}
	}
	r.Notes = c.notes(r)
	return r
}

// count adds a sample, and reports whether it is a difference.
func (r *Report) count(s sample, verdicts []verdict) bool {
	d := Difference{Ticket: s.task.ID, URL: s.task.URL, Title: s.task.Name, Fields: []Value{}}
	if !s.failed && !slices.ContainsFunc(verdicts, func(v verdict) bool { return !v.unknowable }) {
		r.LeftOut[untold]++
		return false
	}
	r.Tickets++
	open := false
	for i, v := range verdicts {
		if !v.unknowable {
			r.Fields[i].count(v)
			open = open || v.playbook == undecided
		}
		if v.differs() {
			d.Fields = append(d.Fields, Value{v.String(), v.playbook, v.people})
		}
	}
	switch {
	case open || s.calls:
		r.Undecided, d.Why = r.Undecided+1, s.why
	case s.failed:
		r.Failed, d.Why = r.Failed+1, s.why
	case len(d.Fields) == 0:
		r.Agreed++
		return false
	}
	r.Differences = append(r.Differences, d)
	return true
}

func (f *Field) count(v verdict) {
	f.Tickets++
	if !v.differs() {
		f.Agreed++
	}
	i := slices.IndexFunc(f.Choices, func(c Choice) bool { return c.Playbook == v.playbook && c.People == v.people })
	if i < 0 {
		i, f.Choices = len(f.Choices), append(f.Choices, Choice{Playbook: v.playbook, People: v.people})
	}
	f.Choices[i].Tickets++
}

// sides returns the values that the playbook has chosen and those of people, real ones first.
func (f *Field) sides() (playbook, people []string) {
	for _, c := range f.Choices {
		playbook, people = append(playbook, c.Playbook), append(people, c.People)
	}
	last := strings.NewReplacer("(", "\U0010ffff")
	order := func(a, b string) int { return strings.Compare(last.Replace(a), last.Replace(b)) }
	slices.SortFunc(playbook, order)
	slices.SortFunc(people, order)
	return slices.Compact(playbook), slices.Compact(people)
}

// basis says where the runs are from.
func (c *comparison) basis() string {
	if !c.shadow {
		lists, _ := c.lists() // If that fails, there is no report.
		var names []string
		for _, l := range lists {
			names = append(names, l.Name)
		}
		return "These are dry runs, made here, on the last closed tickets of " + strings.Join(names, ", ") + "."
	}
	versions := map[string]bool{}
	for _, s := range c.samples {
		versions[s.version] = true
	}
	of := strings.Join(slices.Sorted(maps.Keys(versions)), ", ")
	return fmt.Sprintf("These are the shadow runs of %s on the tickets. To run this file on closed tickets, add --fresh.",
		cmp.Or(of, "the playbook"))
}

// notes says what the comparison cannot know.
func (c *comparison) notes(r *Report) []string {
	var notes []string
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	anyOf := func(is func(sample) bool) bool { return slices.ContainsFunc(c.samples, is) }
	note(true, "ClickUp keeps no history. What a ticket shows today counts as people's choice, whoever has set it, and when.")
	note(c.shadow, "People can read a shadow run's comment, and may have followed it.")
	note(c.shadow && anyOf(func(s sample) bool { return s.task.Done.IsZero() }), "Some tickets are still open, so people may yet change them.")
	note(!c.shadow, "The runs saw today's tickets without the fields above. Any other text or field that was changed "+
		"after the decision can give the answer away, and so can what scripts, tools and other tickets say today.")
	note(!c.shadow && c.Playbook.CaseNeeds().Comments, "Comments are left out from when a ticket was closed, or for a created trigger "+
		"from its second minute. The decision itself has no date, so one that is shown may still be later than that.")
	note(!c.shadow && c.sets(run.PartList), "Nobody knows where a ticket was first, so each counts as having come from the trigger's list.")
	note(!c.shadow && c.sets(run.PartTitle, run.PartDescription), "The playbook sets the title or the description, so it could not read that.")
	for _, f := range r.Fields {
		note(f.Tickets < r.Tickets, fmt.Sprintf("On %d of the tickets, what people had chosen for %s no longer shows, so that field does not count there.",
			r.Tickets-f.Tickets, f.Name))
	}
	note(anyOf(func(s sample) bool { return s.simulated }), "The model is simulated, so these figures say nothing about a real one.")
	return notes
}

// caseFor returns a test case that passes once the playbook comes to people's result. The steps
// that read are executed, since they are what decides.
func (c *comparison) caseFor(s sample, verdicts []verdict) playbooks.TestCase {
	needs := c.Playbook.CaseNeeds()
	k := playbooks.TestCase{
		Remark: s.task.URL, Name: fmt.Sprintf("%s (%s)", s.task.Name, s.task.ID), Given: s.given,
		Mock: map[string][]playbooks.TestMock{}, Expect: playbooks.TestExpect{State: run.Succeeded},
	}
	for _, name := range needs.Readers {
		k.Mock[name] = []playbooks.TestMock{{Real: true}}
	}
	for _, name := range needs.Writers {
		k.Mock[name] = []playbooks.TestMock{{}}
	}
	for range needs.Approvals {
		k.Then = append(k.Then, playbooks.TestTurn{Comment: "!approve"})
	}
	for _, v := range verdicts {
		if !v.unknowable {
			k.Expect.That = append(k.Expect.That, v.that...)
		}
	}
	return k
}
