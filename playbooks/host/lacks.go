package host

import (
	"slices"
	"time"

	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// Lacks returns the number of a run that an input may need and the host has not adopted, or 0.
//
// A host need not have all of its ticket's runs. It must have those that are open, the last of
// each playbook and the last three. Its caller then adopts the others that this asks for.
func (h *Host) Lacks(in Input) int {
	switch in := in.(type) {
	case Event:
		return h.lacksToStart(in.Event)
	case Command:
		return h.lacksFor(in)
	}
	return 0
}

func (h *Host) lacksFor(c Command) int {
	word, builtIn := LookUp(c.Word)
	own := !builtIn || len(c.Offers) > 0 || h.shadowed(c.Word)
	if c.Plain.Text != "" || len(h.runs) == 0 {
		return 0
	}
	if names := word.Steers() && !word.Value || word.Name == "log"; names && !own && len(c.Args) > 0 {
		arg := c.Args[0].Value
		number, isNumber := runNumber(arg)
		has := func(r *Run) bool { return len(files.Named(r.Run, c.Args[0].Rest)) > 0 }
		switch {
		case h.named(arg) != nil:
		case isNumber && number > 0 && number < h.runs[len(h.runs)-1].Number:
			return number
		case !isNumber && word.Name == "log" && len(c.Args) == 1 && h.find(has) == nil:
			return h.unbroken()[0].Number - 1 // An older version may have had that step.
		}
	}
	if own || word.Name == ByName || word.Name == Rerun {
		return h.lacksToStart(c.Event(run.OnCommand).Event)
	}
	return 0
}

// lacksToStart returns the next run that may count towards [Env.MaxRunsPerHour].
func (h *Host) lacksToStart(e run.Event) int {
	limit, last := h.env.MaxRunsPerHour(), h.unbroken()
	if len(last) == 0 || len(last) >= limit || last[len(last)-1].Number < limit {
		return 0
	}
	if e.At.Sub(last[0].Started) < time.Hour || max(h.streak(e, false), h.streak(e, true)) >= len(last) {
		return last[0].Number - 1
	}
	return 0
}

// unbroken returns the last runs, as far back as no number is left out.
func (h *Host) unbroken() []*Run {
	for i, r := range slices.Backward(h.runs) {
		if i > 0 && h.runs[i-1].Number < r.Number-1 {
			return h.runs[i:]
		}
	}
	return h.runs
}
