package check

import (
	"slices"
	"time"

	"go.yaml.in/yaml/v4"
)

// wait is what the checker reads of a wait step.
type wait struct {
	Run, HTTP any
	Every     time.Duration
}

// UnmarshalYAML allows for the short form, which is only a duration.
func (w *wait) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return nil
	}
	type long wait
	return node.Decode((*long)(w))
}

func (s *step) looks() bool {
	return s != nil && s.Wait != nil && (s.Wait.Run != nil || s.Wait.HTTP != nil)
}

func (w *Wait) looks() bool { return w != nil && w.For == "look" }

// isLook reports whether a call belongs to a wait that looks. No record names such a call.
func (h *History) isLook(e Effect) bool { return h.playbook(e.Playbook).step(e.Step).looks() }

// looks checks that a wait looks only once its record says that it waits, harmlessly and one
// look at a time, and that it is not recorded as over without a look.
func (a *audit) looks() {
	for _, c := range a.runs {
		for i, look := range c.looks {
			waited := func(r *Record) bool { return r.Change.Seq < look.Began.Seq && r.Run.Step(look.Step).Wait.looks() }
			overlaps := func(o *Call) bool { return o.Step == look.Step && o.Daemon == look.Daemon && o.runningAt(look.Began) }
			switch {
			case !slices.ContainsFunc(c.records, waited):
				a.flag(WriteFirst, look.Began, "%s looked, and no record says that it waits", look)
			case !look.Harmless:
				a.flag(LooksOnly, look.Began, "%s looked, and was free to write", look)
			case slices.ContainsFunc(c.looks[:i], overlaps):
				a.flag(LooksOnly, look.Began, "%s looked twice at once", look)
			}
		}
		for _, t := range a.transitions(c) {
			if t.from != nil && !t.to.Run.Disowned {
				a.lookResults(c, t)
			}
		}
	}
}

func (a *audit) lookResults(c *course, t transition) {
	for _, s := range t.to.Run.Steps {
		was, at := t.from.Run.Step(s.Path), t.to.Change.Moment
		found := func(look *Call) bool { return look.Step == s.Path && look.Outcome == Done && look.Ended.Seq < at.Seq }
		switch {
		case !was.Wait.looks():
		case s.Effect != "" && s.Wait.looks():
			a.flag(LooksOnly, at, "a record of %s names a look of %s", t.to.Run, s.Path)
		case s.Status == "succeeded" && !slices.ContainsFunc(c.looks, found):
			a.flag(NoGuess, at, "%s of %s is recorded as succeeded, and no look had", s.Path, t.to.Run)
		}
	}
}

// leaseOf returns the epoch of the last lease that a call's daemon had claimed by then.
func (a *audit) leaseOf(call *Call) (epoch int) {
	for _, r := range a.Records {
		if r.Home != nil && r.Home.Lease != nil && r.Change.Conn == call.Daemon && r.Change.Seq < call.Began.Seq {
			epoch = max(epoch, r.Epoch)
		}
	}
	return epoch
}
