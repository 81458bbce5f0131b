package replay

import (
	"maps"
	"slices"
	"strings"
	"time"

	"docket/playbooks/host/memory"
	"docket/playbooks/internal/cases"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// script is all that the world did to one run, in the terms of a test case.
type script struct {
	own      *cases.Stage
	given    memory.Given
	attempts map[string][]attempt // by path
	state    run.State            // in which the run was left
	last     cases.Turn           // what cancelled or paused it, if anything did

	// retries, if set, holds the only halts at which people typed !retry.
	retries map[halt]bool
}

// attempt is what the world did to one attempt at a step.
type attempt struct {
	run.Step
	mock    cases.Mock
	change  *memory.Ticket // what people did to the ticket meanwhile
	answers []cases.Turn   // what they or an agent said, if the step asked
	after   time.Duration  // how long that took
}

// script reads the record with one guess at what it leaves open.
func (s *source) script(g guess) *script {
	cast := &cast{mask: s.mask, nameless: g.anyone, groups: map[string][]string{}}
	sc := &script{own: s.own, given: s.start(g, cast), attempts: map[string][]attempt{}, state: s.Run.State}
	all := s.withUnreached(g)
	start, changes := s.ticketOver(all, g)
	sc.given.Ticket = *s.describe(start, cast)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		def := s.own.Step(path)
		for i, step := range all[path] {
			a := attempt{Step: step, mock: s.mockOf(def, step, g), answers: s.answersOf(def, step, cast)}
			a.change = s.describe(changes[moment{path, i}], cast)
			switch length := took(step); {
			case def.Waits && !g.prompt:
				a.after = length.Truncate(time.Second)
			case def.Waits || a.mock.Hang:
			case !cases.Acts(def):
				a.mock.Ticket = a.change
			case s.hasCompany(path):
				a.mock.Takes, a.mock.Ticket = length, a.change
			default:
				a.mock.Takes, a.mock.Ticket = length.Truncate(time.Minute), a.change
			}
			sc.attempts[path] = append(sc.attempts[path], a)
			sc.given.Ticket.Attachments = s.withDownloads(sc.given.Ticket.Attachments, def, step)
		}
	}
	sc.last = s.lastWord()
	if sc.last.Comment == "" {
		sc.last.Ticket = s.describe(changes[atEnd], cast)
	}
	sc.given.Groups = cast.groups
	return sc
}

// withUnreached returns the attempts that a script has. A run that was stopped between two
// steps or attempts is played as one that was stopped in the second.
func (s *source) withUnreached(g guess) map[string][]run.Step {
	all := maps.Clone(s.attempts)
	stopped := s.Run.State == run.Cancelled || !s.Run.State.Ended() && s.Run.State != run.Escalated
	for _, step := range s.Run.Steps {
		if stopped && step.Status == run.StepPending {
			all[step.Path] = append(slices.Clip(all[step.Path]), run.Step{Path: step.Path, Status: step.Status})
		}
	}
	for path, list := range all {
		switch def := s.own.Step(path); {
		case def == nil:
			delete(all, path)
		case def.Looks: // A list of mocks would be its series of looks.
			all[path] = list[len(list)-1:]
		case g.firstTry:
			retried := func(a run.Step) bool { return a.Attempt == 0 && a.Status == run.StepFailed }
			all[path] = slices.DeleteFunc(slices.Clone(list), retried)
		}
	}
	return all
}

// hasCompany reports whether other steps may run beside the one with a path, so that it
// matters which ends first.
func (s *source) hasCompany(path string) bool {
	for i, c := range path {
		if c != '.' && c != '[' || path[i-1] == ']' {
			continue
		}
		if def := s.own.Step(path[:i]); def.Loop == nil && def.Used == nil && def.AtOnce != 1 {
			return true
		}
	}
	return false
}

// start returns what has started the run.
func (s *source) start(g guess, cast *cast) memory.Given {
	e := s.Run.Cause()
	given := memory.Given{Event: memory.Event{Type: run.OnCommand, At: memory.Time(e.At.Truncate(time.Second))}}
	given.DryRun = s.Run.DryRun
	if g.input || g.byName {
		input, _ := eval.Decode(s.value(s.Run.Input))
		given.Input, _ = input.(map[string]any)
	}
	if e.By.ID != "" {
		given.By = cast.name(e.By)
	}
	if g.byName {
		return given
	}
	ev := &given.Event
	ev.Type, ev.Text, ev.In = e.Type, s.text(e.Text), e.Chat.Name
	ev.From, ev.To, ev.FromList = s.text(e.From), s.text(e.To), s.text(e.FromList)
	ev.Fields, ev.Tag = e.Fields, s.text(e.Tag)
	if e.Type.Typed() {
		word, args, _ := strings.Cut(s.withUsualPrefix(e.Text), " ")
		ev.Text = strings.TrimSpace(strings.TrimSpace(word+" "+s.text(args)) + "\n" + s.text(e.Note))
	}
	if e.Type == run.OnCommand {
		ev.In = ""
	}
	return given
}

// withUsualPrefix returns a command as a test case has to type it.
func (s *source) withUsualPrefix(line string) string {
	for _, prefix := range s.options.Prefixes {
		if rest, ok := strings.CutPrefix(line, prefix); ok && prefix != "/" {
			return "!" + strings.TrimSpace(rest)
		}
	}
	return line
}

// lastWord returns the control word that has stopped the run, if one has. Who may type it
// depends on who else was asked, so it is left to somebody who may.
func (s *source) lastWord() cases.Turn {
	switch h := s.Run.Halt; {
	case s.Run.State == run.Paused:
		return cases.Turn{Comment: "!pause"}
	case s.Run.State == run.Cancelled && (h == nil || h.By.ID != "" || !s.Run.Watch.Holds):
		return cases.Turn{Comment: "!cancel"}
	}
	return cases.Turn{}
}

func downloads(def *machine.Step) bool {
	kind, ok := def.Kind.(*tickets.Step)
	return ok && kind.Download != nil
}

// withDownloads adds the files that a step has fetched from the ticket.
func (s *source) withDownloads(all []memory.Attachment, def *machine.Step, a run.Step) []memory.Attachment {
	if !downloads(def) {
		return all
	}
	files := s.filesOf(a)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !slices.ContainsFunc(all, func(other memory.Attachment) bool { return other.Name == name }) {
			all = append(all, memory.Attachment{Name: name, Content: files[name]})
		}
	}
	return all
}
