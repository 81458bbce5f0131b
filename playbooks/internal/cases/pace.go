package cases

import (
	"context"
	"slices"
	"time"

	"docket/internal/sorting"
	"docket/playbooks/internal/effects"
	"docket/playbooks/run"
)

// underWay is an effect that has started, and when it ends. That is zero for at once.
type underWay struct {
	run.Effect
	ends time.Time
}

// enqueue adds the effects that have just started to a queue, which is in the order in which
// they end. One that hangs never does, so it is only counted.
func (t *trial) enqueue(queue []underWay) []underWay {
	for _, e := range t.host.Take() {
		next, state := underWay{Effect: e}, new(t.host.Run()).Step(e.Step)
		m, _ := t.mockOf(e.Step, t.counts(e.Step)+1)
		switch {
		case t.hangsInCheck(state):
			continue
		case !opens(e, state):
		case m.Hang:
			t.calls = append(t.calls, call{Call: effects.CallOf(&e), attempt: state.Attempt})
			continue
		case m.Takes > 0:
			next.ends = t.host.Now().Add(m.Takes)
		}
		queue = append(queue, next)
	}
	sorting.Sort(queue, func(a, b underWay) int { return a.ends.Compare(b.ends) })
	return queue
}

// hangsInCheck reports whether a step is at a check that never ends.
func (t *trial) hangsInCheck(s run.Step) bool {
	m, _ := t.mockOf(s.Path, t.counts(s.Path))
	return s.Cursor.Stage == run.StageCheck && m.verdictOn(t.stepAt(s.Path), s.Cursor.Checks).Is == "hang"
}

// opens reports whether an effect is the first of an attempt's own work.
func opens(e run.Effect, s run.Step) bool {
	return s.Cursor.Stage == run.StageAct && s.Cursor.Acts == 0 && !e.Probe && !e.Look
}

// work lets the first effect of a queue end, or time pass towards that. It returns what is
// left of the queue.
func (t *trial) work(ctx context.Context, queue []underWay) ([]underWay, error) {
	first := queue[0]
	switch {
	case first.ends.IsZero():
	case !slices.Contains(slices.Collect(new(t.host.Run()).InFlight()), first.Key):
		t.calls = append(t.calls, call{Call: effects.CallOf(&first.Effect)}) // It was called off.
		return queue[1:], nil
	case first.ends.After(t.host.Now()):
		return queue, t.host.Pass(ctx, first.ends)
	}
	return queue[1:], t.perform(ctx, first.Effect)
}
