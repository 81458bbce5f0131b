package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/playbooks/run"
)

// maxColumn is the longest name that others are padded to.
const maxColumn = 32

var stepMarks = map[run.Status]string{
	run.StepPending:     "·",
	run.StepRunning:     "▶",
	run.StepWaiting:     "▶",
	run.StepSucceeded:   "✓",
	run.StepFailed:      "✗",
	run.StepSkipped:     "↷",
	run.StepInterrupted: "⚠",
	run.StepCancelled:   "■",
}

// row is one step, or several neighbours that are shown as a count.
type row struct {
	steps  []run.Step
	folded bool
	name   string
	depth  int
}

func (c *card) steps(p *page) {
	rows := c.rows()
	columns := map[int]int{}
	for _, r := range rows {
		if n := size(r.name); n <= maxColumn {
			columns[r.depth] = max(columns[r.depth], n)
		}
	}
	for _, r := range rows {
		p.start(clickup.Line{Indent: r.depth})
		if r.folded {
			p.text(c.tally(r.steps))
			continue
		}
		s := r.steps[0]
		if s.Trouble != nil && s.Trouble.Outdated {
			s.Status, s.Note = run.StepInterrupted, "its result from run "+fmt.Sprint(s.Taken.Run)+" no longer holds"
			s.Started = time.Time{}
		}
		p.text(cmp.Or(stepMarks[s.Status], "·") + " " + r.name)
		gap := strings.Repeat(" ", 2+max(0, columns[r.depth]-size(r.name)))
		if asks(s) {
			c.question(p.text(gap), s)
		} else if about := c.about(s); about != "" {
			p.text(gap + about)
		}
		c.earlierRounds(p, s.Rounds, r.depth+1)
	}
}

// rows groups the steps as the card's detail allows. A step stands under its
// parent, by the rest of its name, if that parent has a row of its own.
func (c *card) rows() []row {
	var (
		rows []row
		keep = c.kept()
	)
	for i, s := range c.shown {
		if n := len(rows) - 1; n >= 0 && rows[n].folded && !keep[i] && (c.fold == foldAny || rows[n].steps[0].Status == s.Status) {
			rows[n].steps = append(rows[n].steps, s)
			continue
		}
		rows = append(rows, row{steps: []run.Step{s}, folded: !keep[i]})
	}
	var parents []string
	for i := range rows {
		r := &rows[i]
		s := r.steps[0]
		parents = slices.DeleteFunc(parents, func(parent string) bool {
			return !within(s.Path, parent) || !within(r.steps[len(r.steps)-1].Path, parent)
		})
		r.depth = len(parents)
		if r.folded = r.folded && (len(r.steps) > 1 || asks(s)); r.folded {
			continue
		}
		parent := ""
		if r.depth > 0 {
			parent = parents[r.depth-1]
		}
		label, items := c.Label(s.Path, parent)
		r.name = oneLine(strings.Join(append(items, label), ": "))
		parents = append(parents, s.Path)
	}
	return rows
}

func within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && rest != "" && (rest[0] == '.' || rest[0] == '[')
}

// kept marks the steps that get a row of their own, the most urgent first.
func (c *card) kept() []bool {
	keep := make([]bool, len(c.shown))
	room := c.notable
	is := func(i int, either ...run.Status) bool { return slices.Contains(either, c.shown[i].Status) }
	for _, urgent := range []func(i int) bool{
		func(int) bool { return c.fold == foldNone },
		func(i int) bool { return asks(c.shown[i]) },
		func(i int) bool { return is(i, run.StepFailed, run.StepInterrupted) },
		func(i int) bool { return is(i, run.StepRunning, run.StepWaiting) },
		func(i int) bool { // a parent
			return c.fold == foldAlike && i+1 < len(keep) && within(c.shown[i+1].Path, c.shown[i].Path)
		},
	} {
		for i := range keep {
			if room > 0 && !keep[i] && urgent(i) {
				keep[i] = true
				room--
			}
		}
	}
	return keep
}

func asks(s run.Step) bool { return s.Wait.Asks() }

// tally describes folded steps: "✓ 38 steps succeeded (build to verify)".
func (c *card) tally(steps []run.Step) string {
	var (
		order []string
		count = map[string]int{}
	)
	for _, s := range steps {
		status := string(s.Status)
		if asks(s) {
			status = "with a question that does not fit here"
		}
		if count[status]++; count[status] == 1 {
			order = append(order, status)
		}
	}
	first, last := steps[0], steps[len(steps)-1]
	mark := cmp.Or(stepMarks[first.Status], "·")
	switch {
	case len(steps) == 1:
		return fmt.Sprintf("%s 1 step %s (%s)", mark, order[0], c.Name(first.Path))
	case len(order) == 1:
		return fmt.Sprintf("%s %d steps %s (%s to %s)", mark, len(steps), order[0], c.Name(first.Path), c.Name(last.Path))
	}
	for i, status := range order {
		order[i] = fmt.Sprint(count[status], " ", status)
	}
	return fmt.Sprintf("… %d steps: %s", len(steps), strings.Join(order, ", "))
}

// about returns when a step started, how long it took and what came of it.
func (c *card) about(s run.Step) string {
	var facts []string
	if s.Taken.Run != 0 && s.Status != run.StepPending && s.Trouble == nil {
		// Its time was in that run, and would not fit among those of this one.
		facts, s.Started = append(facts, fmt.Sprint("from run ", s.Taken.Run)), time.Time{}
	}
	if !s.Started.IsZero() && s.Ended.Sub(s.Started) >= time.Second {
		facts = append(facts, duration(s.Ended.Sub(s.Started)))
	}
	if s.Rounds.Number > 0 {
		facts = append(facts, round(s.Rounds))
	}
	if s.Attempt > 1 {
		facts = append(facts, fmt.Sprint("attempt ", s.Attempt))
	}
	note := oneLine(cmp.Or(s.Cursor.Doing, s.Note, c.trouble(s)))
	if s.Wait != nil {
		note = strings.TrimSpace(cmp.Or(oneLine(s.Wait.Question), note, "waiting") + " " + c.terms(s.Wait, ""))
	}
	switch s.Status {
	case run.StepSkipped, run.StepInterrupted, run.StepCancelled:
		note = cmp.Or(note, string(s.Status))
	}
	if note != "" {
		facts = append(facts, c.short(note))
	}
	text := strings.Join(append(facts, usage(s)...), " · ")
	if !s.Started.IsZero() {
		text = strings.TrimSpace(c.clock(s.Started) + "  " + text)
	}
	return text
}

// trouble returns what is wrong with a step, unless the card says so below the steps.
func (c *card) trouble(s run.Step) string {
	switch t, below := s.Trouble, cmp.Or(c.Halt, c.Ending.Halt, c.Failure); {
	case t == nil || below != nil && below.Step == s.Path:
		return ""
	case t.State == run.Rejected:
		return "rejected by " + t.By.String()
	default:
		return t.Reason
	}
}

// usage returns what a step's model has used, and says so if it is not a real one.
func usage(s run.Step) (facts []string) {
	if s.Simulated {
		facts = append(facts, "simulated")
	}
	if digits := fmt.Sprint(s.Used.Tokens); s.Used.Tokens > 0 {
		for i := len(digits) - 3; i > 0; i -= 3 {
			digits = digits[:i] + "," + digits[i:]
		}
		facts = append(facts, digits+" tokens")
	}
	if s.Used.Cost > 0 {
		facts = append(facts, s.Used.Cost.String())
	}
	return facts
}

// clock returns the time of day, with the date unless the run began that day.
func (c *card) clock(t time.Time) string {
	t, start := t.In(c.Zone), c.Started.In(c.Zone)
	switch {
	case t.Year() != start.Year():
		return t.Format("Mon 2 Jan 2006 15:04")
	case t.YearDay() != start.YearDay():
		return t.Format("Mon 2 Jan 15:04")
	}
	return t.Format("15:04")
}

// duration returns d in its two largest units: "41 s", "3 min 5 s", "2 d".
func duration(d time.Duration) string {
	sizes := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	names := []string{"d", "h", "min", "s"}
	i := slices.IndexFunc(sizes, func(unit time.Duration) bool { return d >= unit || unit == time.Second })
	text := fmt.Sprintf("%d %s", d/sizes[i], names[i])
	if i+1 < len(sizes) && d%sizes[i] >= sizes[i+1] {
		text += fmt.Sprintf(" %d %s", d%sizes[i]/sizes[i+1], names[i+1])
	}
	return text
}
