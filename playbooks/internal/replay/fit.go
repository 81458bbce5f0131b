package replay

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/kinds"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// guess is one way to read what a record leaves open. The zero guess is right for most runs.
type guess struct {
	input    bool // the run's input no longer follows from its event
	byName   bool // nor does its start
	anyone   bool // those who spoke cannot be told by their addresses
	prompt   bool // an answer was in time, though docket heard it late
	crashed  bool // the attempts of which nothing is known were interrupted,
	firstTry bool // or cannot be played at all
	blunt    bool // a step has failed after its output in a way that no mock has
	eager    bool // people have changed the ticket during a ticket step

	changes []change    // how the ticket was, where that is not stored
	late    []time.Time // when it saw changes that came too late for the steps under way
}

type change struct {
	at     moment
	values values
}

// maxPlays bounds the search for a guess.
const maxPlays = 150

// fit returns the script with which the run's own version comes closest to its record, and
// how that plays. Without that version, a guess at the ticket could hide a difference.
func (s *source) fit(ctx context.Context, hasOwn bool) (*script, outcome) {
	var g guess
	best := s.script(g)
	played := best.play(ctx, s.own, s.options)
	least, plays := s.cost(played), 0
	for improved := true; improved && least > 0; {
		improved = false
		for _, amend := range s.amendments(hasOwn) {
			other := g
			if amend(&other); least == 0 || plays == maxPlays || ctx.Err() != nil {
				break
			}
			sc := s.script(other)
			o := sc.play(ctx, s.own, s.options)
			if plays++; s.cost(o) < least {
				g, best, played, least, improved = other, sc, o, s.cost(o), true
			}
		}
	}
	return best, played
}

// cost says how far a play is from the record.
func (s *source) cost(o outcome) int {
	if o.run.State == "" {
		return 4 * run.MaxSteps
	}
	cost := 2 * len(compare(outcome{run: s.Run}, o))
	if o.stuck != nil { // What comes after it has not been compared.
		cost += 2 * len(pathDifferences(outcome{run: s.Run}, outcome{run: o.run}))
	}
	if !bytes.Equal(s.value(s.Run.Input), normal(o.run.Input)) {
		cost++
	}
	return cost
}

// amendments returns the changes to a guess that are worth a play, the likeliest first.
func (s *source) amendments(hasOwn bool) []func(*guess) {
	var all []func(*guess)
	if hasOwn {
		all = append(all, func(g *guess) { g.anyone = true }, func(g *guess) { g.eager = true })
	}
	for i, sight := range s.history.Sights() {
		if i > 0 {
			all = append(all, func(g *guess) { g.late = append(slices.Clip(g.late), sight.At) })
		}
	}
	for _, c := range s.possibleChanges(hasOwn) {
		all = append(all, func(g *guess) { g.changes = append(slices.Clip(g.changes), c) })
	}
	all = append(all, func(g *guess) { g.input = true })
	if !hasOwn {
		return all
	}
	return append(all,
		func(g *guess) { g.prompt = true },
		func(g *guess) { g.crashed = true },
		func(g *guess) { g.firstTry = true },
		func(g *guess) { g.blunt = true },
		func(g *guess) { g.byName = true },
		func(g *guess) { g.byName, g.anyone = true, true },
	)
}

// possibleChanges returns how the ticket may have been: blank in a part that the playbook
// reads, or with a value there that the playbook spells out.
func (s *source) possibleChanges(hasOwn bool) (all []change) {
	for _, t := range s.own.Playbook().Triggers() {
		for _, list := range slices.Concat(t.Lists, t.ToList) {
			all = append(all, change{atStart, values{"list": eval.Encode(run.List{ID: list, Name: list})}})
		}
		for _, c := range t.To {
			all = append(all, change{atStart, values{"statusType": eval.Encode(c.Type)}})
		}
	}
	if len(s.history.Ticket) > 0 || !hasOwn {
		return all
	}
	add := func(at moment, paths []eval.Path, source string) {
		for _, v := range s.possibleValues(machine.TicketReadsOf(paths), source) {
			all = append(all, change{at, v})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.attempts)) {
		for i := range s.attempts[path] {
			if def := s.own.Step(path); def != nil && def.Until != "" {
				add(moment{path, i}, def.Paths, conditionsOf(def))
			}
		}
	}
	plan := s.own.Plan()
	if plan.CancelWhen != nil && s.Run.State == run.Cancelled {
		add(atEnd, plan.CancelWhen.Paths(), plan.CancelWhen.String())
	}
	for _, when := range s.own.Conditions {
		add(atStart, when.Paths(), when.String())
	}
	for _, def := range s.own.Steps() {
		if source := conditionsOf(def); source != "" {
			add(atStart, def.Paths, source)
		}
	}
	return all
}

var literal = lazy.Regexp(`"([^"\\]*)"|'([^'\\]*)'|\b(\d{1,9})\b`)

// possibleValues returns values for the parts of a ticket that some conditions read.
func (s *source) possibleValues(reads machine.TicketReads, source string) (all []values) {
	texts, others := []string{""}, []any{nil, true, false}
	for _, m := range literal().FindAllStringSubmatch(source, -1) {
		if n, err := strconv.Atoi(m[3]); err == nil {
			others = append(others, n-1, n, n+1)
		} else {
			texts, others = append(texts, m[1]+m[2]), append(others, m[1]+m[2])
		}
	}
	var blank values
	slices.SortFunc(reads, slices.Compare)
	for _, path := range slices.CompactFunc(reads, slices.Equal) {
		if choices := s.choicesAt(path, texts, others); len(choices) > 0 {
			all, blank = append(all, choices...), blank.with(choices[0])
		}
	}
	if len(all) > 0 && !maps.EqualFunc(blank, all[0], func(a, b run.JSON) bool { return bytes.Equal(a, b) }) {
		all = append(all, blank)
	}
	return all
}

// choicesAt returns values for one part of a ticket, the blank one first.
func (s *source) choicesAt(path eval.Path, texts []string, others []any) (all []values) {
	key := item(path, 0)
	add := func(v any) { all = append(all, values{key: eval.Encode(v)}) }
	switch key {
	case "closed", "statusType":
		all = []values{standing("to do", "open"), standing("closed", "closed"), standing("done", "done")}
	case "status":
		texts = append([]string{"to do"}, texts[1:]...)
		all = each(append(texts, "in progress"), func(status string) values { return standing(status, "") })
	case "title", "description", "priority", "parent":
		for _, text := range append(slices.Clip(texts), "normal") {
			add(text)
		}
	case "list":
		for _, text := range texts[1:] {
			add(run.List{ID: text, Name: text})
		}
	case "tags":
		add([]string{})
		for _, tag := range texts[1:] {
			without := slices.DeleteFunc(append([]string{}, s.Ticket.Tags...), func(t string) bool { return t == tag })
			if len(without) == len(s.Ticket.Tags) {
				without = append(without, tag)
			}
			add(without)
		}
	case "assignees":
		add([]run.Person{})
		add([]run.Person{s.Ticket.Creator})
	case "checklists", "blockedBy":
		add([]string{})
	case "due", "start":
		add(nil)
		add(s.Run.Started)
	case "fields":
		for i := 0; i < len(others) && len(path) == 2; i++ {
			add(map[string]any{path[1]: others[i]})
		}
	}
	return all
}

// conditionsOf returns the source of all that decides where a run goes at a step.
func conditionsOf(def *machine.Step) (source string) {
	if def.When != nil {
		source += def.When.String() + "\n"
	}
	if wait, ok := def.Kind.(*kinds.Wait); ok && wait.Until != nil {
		source += wait.Until.String() + "\n"
	}
	for _, k := range def.Checks {
		if k.Expr != nil {
			source += k.Expr.String() + "\n"
		}
	}
	for _, stop := range def.Stops {
		source += stop.When.String() + "\n"
	}
	return source
}
