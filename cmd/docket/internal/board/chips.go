package board

import (
	"cmp"
	"maps"
	"slices"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/playbooks/run"
	"docket/statebus"
)

// runView is a run as one of its records has it.
type runView struct {
	Playbook string    `json:"playbook"`
	Number   int       `json:"number"`
	State    run.State `json:"state"`
	DryRun   bool      `json:"dryRun"`

	rank statebus.Rank
}

// decoded is the run in a comment, for as long as that has the same blocks. The simulator
// never changes any, so the address of the first tells them apart.
type decoded struct {
	first *clickupsim.Block
	run   *runView
}

// runIn returns the run that a comment's record holds, or nil. A folded card holds none.
// The page asks four times a second, so each record is decoded only once.
func (w *world) runIn(c clickupsim.Comment, body clickup.Body) *runView {
	if len(c.Blocks) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	d := w.decoded[c.ID]
	if d.first != &c.Blocks[0] {
		d = decoded{first: &c.Blocks[0]}
		if record := w.records.Entry(c.Task, clickup.Comment{Body: body}).Record; record != nil && record.Run != nil {
			r := record.Run
			d.run = &runView{r.Playbook.Name, r.Number, r.State, r.DryRun, record.Rank}
		}
		w.decoded[c.ID] = d
	}
	return d.run
}

// chips returns one run for each playbook that has run on a ticket, the weightiest first.
func chips(comments []post) (shown []runView) {
	runs := map[int]runView{}
	for _, c := range comments {
		for _, p := range append([]post{c}, c.Replies...) {
			if r := p.Run; r != nil && r.rank.Compare(runs[r.Number].rank) >= 0 {
				runs[r.Number] = *r
			}
		}
	}
	byWeight := func(a, b runView) int { return cmp.Or(b.weight()-a.weight(), b.Number-a.Number) }
	for _, r := range slices.SortedFunc(maps.Values(runs), byWeight) {
		if !slices.ContainsFunc(shown, func(s runView) bool { return s.Playbook == r.Playbook }) {
			shown = append(shown, r)
		}
	}
	return shown
}

// weight puts real runs before dry ones, and then open ones before those that have ended.
func (r runView) weight() (w int) {
	if !r.DryRun {
		w += 2
	}
	if !r.State.Ended() {
		w++
	}
	return w
}
