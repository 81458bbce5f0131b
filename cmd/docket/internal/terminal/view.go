package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/internal/text"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/statebus/card"
)

// How much of a step's output is shown.
const (
	outputLines = 10
	outputWidth = 200
)

// view prints a run's card as a log: each line of it, whenever that changes. It
// never moves the cursor, so it suits a pipe, and does not garble what is typed.
type view struct {
	out    io.Writer
	screen Screen
	style  card.Style

	state  run.State
	halted time.Time
	fault  string              // of cancelWhen
	steps  map[string]run.Step // as last seen, by path
	rows   map[string]string   // as last printed, by path
	posted map[string]bool     // the steps that have changed a ticket
}

func newView(out io.Writer, zone *time.Location) *view {
	return &view{
		out: out, screen: For(out), style: card.Style{Prefix: "!", Zone: zone},
		steps: map[string]run.Step{}, rows: map[string]string{}, posted: map[string]bool{},
	}
}

func (v *view) print(style Style, lead, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(v.out, v.screen.Paint(style, lead+Safe(strings.TrimSuffix(line, "\r"))))
	}
}

func (v *view) card(r run.Run) { fmt.Fprintln(v.out, v.screen.Text(card.Render(r, v.style))) }

// show prints what is new about the run.
func (v *view) show(r run.Run) {
	if v.state == "" {
		opening := r
		opening.State = run.Running
		v.print(Bold, "", card.Headline(opening))
	}
	for _, s := range r.Steps {
		v.endOfRound(r, s)
	}
	for _, s := range inOrderOfEvents(r.Steps) {
		v.step(r, s)
	}
	if r.Watch.Fault != "" && r.Watch.Fault != v.fault {
		v.print(Yellow, "", "cancelWhen has no effect for now: "+r.Watch.Fault)
	}
	v.fault = r.Watch.Fault
	var halted time.Time // a step that !retry runs again can halt anew with no state in between
	if r.Halt != nil {
		halted = r.Halt.At
	}
	if (r.State != v.state || !halted.Equal(v.halted)) && (r.State.Ended() || r.Halt != nil) {
		v.verdict(r)
	}
	v.state, v.halted = r.State, halted
}

// endOfRound prints how the last round of a repeat has ended, once the next has begun, and
// forgets that round's rows.
func (v *view) endOfRound(r run.Run, repeat run.Step) {
	if repeat.Rounds.Number <= max(v.steps[repeat.Path].Rounds.Number, 1) {
		return
	}
	for _, s := range inOrderOfEvents(repeat.Rounds.PreviousSteps()) {
		if s.Status != "" && s.Status != v.steps[s.Path].Status {
			v.step(r, s)
		}
	}
	for path, s := range v.steps {
		if s.Within(repeat.Path) {
			delete(v.steps, path)
			delete(v.rows, path)
		}
	}
}

// inOrderOfEvents puts a parallel that has ended after its steps.
func inOrderOfEvents(steps []run.Step) []run.Step {
	steps = slices.Clone(steps)
	for i, s := range slices.Backward(steps) {
		for k := i; s.Status != run.StepRunning && k+1 < len(steps) && isBelow(steps[k+1], s); k++ {
			steps[k], steps[k+1] = steps[k+1], s
		}
	}
	return steps
}

func isBelow(s, parent run.Step) bool {
	return strings.HasPrefix(s.Path, parent.Path+".") || strings.HasPrefix(s.Path, parent.Path+"[")
}

func (v *view) step(r run.Run, s run.Step) {
	was := v.steps[s.Path]
	if v.steps[s.Path] = s; s.Status == run.StepPending || s.Status == was.Status && s.Note == was.Note && s.Cursor.Doing == was.Cursor.Doing && s.Attempt == was.Attempt && s.Wait == nil {
		return
	}
	isParent := slices.ContainsFunc(r.Steps, func(other run.Step) bool { return isBelow(other, s) })
	if r.Halt != nil && r.Halt.Step == s.Path {
		s.Trouble = nil // the verdict follows
	}
	alone := run.Run{Started: r.Started, Event: r.Event, Steps: []run.Step{s}}
	if label, items := r.Label(s.Path, ""); label != s.Path {
		alone.Steps[0].Path, alone.Steps[0].Title = "", strings.Join(append(items, label), ": ")
	}
	body := card.Render(alone, v.style)
	body = body[1 : len(body)-1]
	if s.Rounds.Number > 0 {
		body = body[:1] // Its earlier rounds are above.
	}
	if row := v.screen.Text(body); row != v.rows[s.Path] {
		v.rows[s.Path] = row
		fmt.Fprintln(v.out, row)
	}
	if s.Status == run.StepSucceeded && !isParent && !r.Confidential && s.Note == "" && !v.posted[s.Path] {
		v.output(s.Output)
	}
	if s.Status != was.Status && !s.Ended.IsZero() && !r.Confidential {
		v.files(s)
	}
}

// output prints the start of a step's output.
func (v *view) output(output run.JSON) {
	s := string(output)
	_ = json.Unmarshal(output, &s) // any other value is shown as JSON
	s = strings.TrimSpace(s)
	if s == "" || s == "{}" || s == "null" {
		return
	}
	lines := strings.Split(s, "\n")
	for _, line := range lines[:min(len(lines), outputLines)] {
		v.print(Faint, "    ", text.Head(line, outputWidth+1))
	}
	if more := len(lines) - outputLines; more > 0 {
		v.print(Faint, "    ", fmt.Sprintf("… and %d more lines; --json prints it all", more))
	}
}

// verdict prints the card without its steps and its last line.
func (v *view) verdict(r run.Run) {
	if r.Halt != nil {
		halt := *r.Halt
		halt.Notify, r.Halt = nil, &halt
	}
	style := v.style
	r.NoLog = true // It has been printed.
	style.Rows = func(run.Step) bool { return false }
	style.Unheard = r.State.Ended() // and so has the session
	body := card.Render(r, style)
	fmt.Fprintln(v.out, v.screen.Text(body[:len(body)-1]))
}

// post prints what a step has done to a ticket, in place of the step's output.
func (v *view) post(p memory.Post, own bool) {
	v.posted[p.Step] = true
	lead := "    ticket │ "
	if !own {
		lead = "    " + Safe(p.Ticket) + " │ "
	} else if p.Chat != "" {
		lead = "    to " + Safe(p.Chat) + " │ "
	}
	v.print(Cyan, lead, p.Change+Screen{}.Text(clickup.Markdown(p.Comment)))
}
