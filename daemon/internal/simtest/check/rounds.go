package check

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// loop is what the checker reads of a repeat.
type loop struct {
	Max   int
	Steps []step
}

// Rounds is how far a repeat has come in a snapshot.
type Rounds struct {
	Number   int
	Over     bool // it has had its rounds, and waits for a retry
	Revision *struct{ Step string }
	Previous []Step
}

// loopsAround returns the repeats that the step with a path is in, outermost first.
func (r *Run) loopsAround(path string) []Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool {
		return s.Rounds.Number == 0 || !strings.HasPrefix(path, s.Path+".")
	})
}

// round names the round that a step belongs to. The first is like no round at all, since a
// repeat that has not begun is about to have that.
func (r *Run) round(path string) (name string) {
	for _, s := range r.loopsAround(path) {
		if s.Rounds.Number > 1 {
			name += fmt.Sprint(s.Path, "#", s.Rounds.Number, " ")
		}
	}
	return name
}

func sameRound(x, y *Record, path string) bool {
	return x != nil && y != nil && x.Run.round(path) == y.Run.round(path)
}

// sentBack reports whether a step's round has ended, and is shown for want of a next one.
func (r *Run) sentBack(path string) bool {
	return slices.ContainsFunc(r.loopsAround(path), func(s Step) bool { return s.Rounds.Over })
}

// rounds checks that each round has its reason and its own keys, and begins with no approval.
func (a *audit) rounds() {
	for _, c := range a.runs {
		for _, t := range a.transitions(c) {
			if t.from == nil || t.to.Run.Disowned {
				continue
			}
			for _, s := range t.to.Run.Steps {
				a.roundBegun(t, s)
				a.roundLeft(t, s)
			}
		}
		rounds := map[string]string{} // by key
		for _, call := range c.calls {
			r := c.at(call.Began)
			if r == nil || r.Epoch >= a.amnesia(c) {
				continue
			}
			if other, used := rounds[call.Key]; used && other != r.Run.round(call.Step) {
				a.flag(InRounds, call.Began, "%s has the key of another round", call)
			}
			rounds[call.Key] = r.Run.round(call.Step)
		}
	}
}

// roundBegun checks that a repeat passes its max only by one round for each retry. A rerun may
// begin in the round where the old run was.
func (a *audit) roundBegun(t transition, s Step) {
	spec, was := a.playbook(t.to.Run.Playbook).step(s.Path), t.from.Run.Step(s.Path)
	if spec == nil || spec.Repeat == nil || !sameRound(t.from, t.to, s.Path) || s.Rounds.Number == was.Rounds.Number {
		return
	}
	granted := was.Rounds.Over && s.Rounds.Number == was.Rounds.Number+1 && (t.on("retry") || was.Attempt == 0)
	if s.Rounds.Number < was.Rounds.Number || s.Rounds.Number > spec.Repeat.Max && !granted {
		a.flag(InRounds, t.to.Change.Moment, "%s of %s went from round %d to %d, and its max is %d",
			s.Path, t.to.Run, was.Rounds.Number, s.Rounds.Number, spec.Repeat.Max)
	}
}

// roundLeft checks that only somebody who was asked ends a round with an open approval.
func (a *audit) roundLeft(t transition, s Step) {
	spec, was := a.playbook(t.to.Run.Playbook).step(s.Path), t.from.Run.Step(s.Path)
	if spec == nil || spec.Approval == nil || !was.Wait.asks() || sameRound(t.from, t.to, s.Path) && !t.to.Run.sentBack(s.Path) {
		return
	}
	if !slices.ContainsFunc(t.commands, func(m *message) bool {
		return m.says("approve", "revise") && a.allowed(m.author(), spec.Approval.Audience.By) && m.posted.Comment.Date.After(was.Wait.Asked)
	}) {
		a.flag(Approved, t.to.Change.Moment, "%s left the round of %s, and nobody who may had answered", t.to.Run, s.Path)
	}
}

// previousFiles returns what a step that names previous is to find. It goes by the last
// record of that round wherever this has a step's files already.
func (a *audit) previousFiles(c *course, r *Record, at string) map[string]string {
	files, loops := map[string]string{}, r.Run.loopsAround(at)
	if len(loops) == 0 {
		return files
	}
	loop, archives := loops[len(loops)-1], map[string]string{}
	for _, s := range loop.Rounds.Previous {
		archives[s.Path] = s.Stored.FilesIn.SHA256
	}
	for _, old := range c.records {
		for name := range maps.Keys(archives) {
			if s := old.Run.Step(name); s.Status == "succeeded" && old.Run.Step(loop.Path).Rounds.Number == loop.Rounds.Number-1 {
				archives[name] = s.Stored.FilesIn.SHA256
			}
		}
	}
	for step, archive := range archives {
		folders := strings.FieldsFunc(strings.TrimPrefix(step, loop.Path), func(c rune) bool { return strings.ContainsRune(".[]", c) })
		for name, hash := range a.archives[archive].files() {
			files[path.Join("in/previous", path.Join(folders...), name)] = hash
		}
	}
	return files
}
