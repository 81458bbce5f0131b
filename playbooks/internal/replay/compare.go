package replay

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/run"
)

// Difference is one way in which a run would go otherwise.
type Difference struct {
	Kind   Kind   `json:"kind"`
	Step   string `json:"step,omitempty"`
	Was    string `json:"was"`              // empty for a change that was not made,
	Would  string `json:"would"`            // or would not be
	Reason string `json:"reason,omitempty"` // why it would fail or not go on
}

// Kind says what a [Difference] is about.
type Kind string

// The kinds of difference.
const (
	Unrecorded Kind = "unrecorded" // a step is reached of which the run knows nothing
	Path       Kind = "path"
	Change     Kind = "change" // to a ticket, or a post in a chat
	Ending     Kind = "ending"
	Output     Kind = "output" // the run's result
)

const (
	notRun     = "not run"
	notStarted = "not started"
)

// String returns the difference as one line.
func (d Difference) String() string {
	var line string
	switch {
	case d.Kind == Unrecorded:
		line = "it reaches " + d.Step + ", which " + d.Would
	case d.Kind == Change && d.Would == "":
		line = d.Step + " no longer does this: " + d.Was
	case d.Kind == Change && d.Was == "":
		line = d.Step + " also does this: " + d.Would
	default:
		line = fmt.Sprintf("%s: %s → %s", cmp.Or(d.Step, string(d.Kind)), d.Was, d.Would)
	}
	if d.Reason != "" {
		line += " (" + d.Reason + ")"
	}
	return text.OneLine(line)
}

// withoutValues returns the difference as it may be shown of a confidential run.
func (d Difference) withoutValues() Difference {
	if d.Reason = ""; d.Kind == Change || d.Kind == Output {
		hidden := func(value, as string) string { return strings.Repeat(as, min(len(value), 1)) }
		d.Was, d.Would = hidden(d.Was, "something confidential"), hidden(d.Would, "something else")
	}
	return d
}

// compare returns how one play differs from another, or from a real run. Of a play that got
// stuck, only what it did until then counts.
func compare(was, would outcome) (all []Difference) {
	if would.run.State == "" {
		if was.run.State == "" {
			return nil
		}
		return []Difference{{Kind: Ending, Was: endingOf(was.run), Would: notStarted, Reason: would.refusal}}
	}
	if u := would.stuck; u != nil && (was.stuck == nil || *was.stuck != *u) {
		all = append(all, Difference{Kind: Unrecorded, Step: u.path, Would: "has no recorded " + u.what})
	}
	all = append(all, pathDifferences(was, would)...)
	if was.calls != nil {
		all = append(all, changeDifferences(was, would)...)
	}
	a, b := was.run, would.run
	switch {
	case would.stuck != nil:
	case endingOf(a) != endingOf(b) && (a.State != b.State || was.calls != nil):
		all = append(all, Difference{Kind: Ending, Was: endingOf(a), Would: endingOf(b), Reason: would.why()})
	case was.calls != nil && !bytes.Equal(a.Output, b.Output):
		all = append(all, Difference{Kind: Output, Was: shown(a.Output), Would: shown(b.Output)})
	}
	return all
}

// maxShown is how much of a value a difference has, in characters.
const maxShown = 2000

func shown(value run.JSON) string { return text.Head(cmp.Or(string(value), "nothing"), maxShown) }

func endingOf(r run.Run) string {
	if r.State == "" {
		return notStarted
	} else if r.Halt != nil && r.Halt.Step != "" && r.State != run.Cancelled {
		return string(r.State) + " at " + r.Halt.Step
	}
	return string(r.State)
}

// why says what has left a play where it is.
func (o outcome) why() string {
	switch {
	case o.err != nil:
		return o.err.Error()
	case o.run.Halt != nil:
		return o.run.Halt.Reason
	}
	return o.refusal
}

// statusOf says what has become of a step. It makes no difference whether a run has left a
// step out, has never had it, or was stopped before it had done anything there.
func statusOf(s run.Step) string {
	if s.Status == "" || s.Status == run.StepPending || s.Status == run.StepCancelled ||
		s.Status == run.StepSkipped && !wasSkipped(s) {
		return notRun
	}
	return string(s.Status)
}

func pathDifferences(was, would outcome) (all []Difference) {
	before, after := byPath(was.run), byPath(would.run)
	var order []string
	for _, s := range slices.Concat(would.run.Steps, was.run.Steps) {
		a, b := before[s.Path], after[s.Path]
		delete(before, s.Path)
		delete(after, s.Path)
		n, counted := was.calls[s.Path]
		m, countedToo := would.calls[s.Path]
		switch open := b.Status == run.StepRunning || b.Status == run.StepWaiting || b.Status == run.StepPending; {
		case a.Path == "" && b.Path == "", would.stuck != nil && open:
		case statusOf(a) != statusOf(b):
			all = append(all, Difference{Kind: Path, Step: s.Path, Was: statusOf(a), Would: statusOf(b)})
		case a.Rounds.Number != b.Rounds.Number && statusOf(a) != notRun:
			all = append(all, Difference{Kind: Path, Step: s.Path, Was: text.Count(a.Rounds.Number, "round"), Would: text.Count(b.Rounds.Number, "round")})
		case counted && countedToo && n != m && would.stuck == nil:
			all = append(all, Difference{Kind: Path, Step: s.Path, Was: text.Count(n, "attempt"), Would: text.Count(m, "attempt")})
		case statusOf(a) != notRun:
			order = append(order, s.Path)
		}
	}
	return append(all, orderDifference(was.run, order)...)
}

// orderDifference names the first step that has changed places among those that both have run.
func orderDifference(was run.Run, order []string) []Difference {
	place := map[string]int{}
	for i, s := range was.Steps {
		place[s.Path] = i
	}
	for i := 1; i < len(order); i++ {
		if a, b := order[i-1], order[i]; place[a] > place[b] {
			return []Difference{{Kind: Path, Step: a, Was: "after " + b, Would: "before it"}}
		}
	}
	return nil
}

func byPath(r run.Run) map[string]run.Step {
	steps := make(map[string]run.Step, len(r.Steps))
	for _, s := range r.Steps {
		steps[s.Path] = s
	}
	return steps
}

// deed is a change that a step has made, or in a dry run would have.
type deed struct{ step, what string }

func (o outcome) deeds() (all []deed) {
	for _, p := range o.posts {
		what := p.Change
		if p.Chat != "" {
			what = "post to " + p.Chat + ": " + what + p.Comment
		} else if p.Comment != "" {
			what += "comment: " + p.Comment
		}
		if p.Ticket != o.ticket {
			what = "on " + p.Ticket + ", " + what
		}
		all = append(all, deed{p.Step, what})
	}
	for _, s := range o.run.Steps {
		if s.Described && s.Note != "" {
			all = append(all, deed{s.Path, s.Note})
		}
	}
	return all
}

// changeDifferences pairs what only one of two plays has done, step by step.
func changeDifferences(was, would outcome) (all []Difference) {
	gone := was.deeds()
	added := slices.DeleteFunc(would.deeds(), func(d deed) bool {
		i := slices.IndexFunc(gone, func(other deed) bool { return other.what == d.what })
		if i >= 0 {
			gone = slices.Delete(gone, i, i+1)
		}
		return i >= 0
	})
	for _, d := range added {
		difference := Difference{Kind: Change, Step: d.step, Would: text.Head(d.what, maxShown)}
		if i := slices.IndexFunc(gone, func(other deed) bool { return other.step == d.step }); i >= 0 {
			difference.Was, gone = text.Head(gone[i].what, maxShown), slices.Delete(gone, i, i+1)
		}
		all = append(all, difference)
	}
	for i := 0; i < len(gone) && would.stuck == nil; i++ {
		all = append(all, Difference{Kind: Change, Step: gone[i].step, Was: text.Head(gone[i].what, maxShown)})
	}
	return all
}
