package host

import (
	"context"
	"maps"
	"slices"
	"time"

	"docket/internal/times"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// look is where a step stands that waits by looking again and again. None of this is
// stored: a host that takes the run over looks at once.
type look struct {
	key string    // of the effect, while a look is under way
	due time.Time // of the next one, in between; with neither, it waits for a slot
}

// lookWaits returns the waits of the steps that look, by path.
func (r *Run) lookWaits() map[string]*run.Wait {
	waits := maps.Collect(r.Waits())
	maps.DeleteFunc(waits, func(_ string, w *run.Wait) bool { return w.For != run.ForLook })
	return waits
}

// startLooks starts the looks of a run that are due.
func (h *Host) startLooks(ctx context.Context, r *Run) error {
	waits := r.lookWaits()
	if len(waits) == 0 || r.State == run.Paused {
		return nil
	}
	scene, err := h.env.World.Scene(ctx, nil, 0)
	if err != nil {
		return err
	}
	if r.looks == nil {
		r.looks = map[string]look{}
	}
	for _, path := range slices.Sorted(maps.Keys(waits)) {
		if l := r.looks[path]; l.key != "" || l.due.After(scene.Now) {
			continue
		}
		r.looks[path] = look{}
		if err := h.signal(ctx, r, machine.Look{Step: path}); err != nil {
			return err
		}
	}
	return nil
}

// noteLooks keeps track of the look that an advance has heard of, and those that it starts.
// The last look of a wait is due when its time is up.
func (r *Run) noteLooks(heard run.Signal, started []run.Effect, now time.Time) {
	if result, ok := heard.(run.Result); ok && len(r.looks) > 0 {
		for path, w := range r.lookWaits() {
			if r.looks[path].key != result.Key {
				continue
			}
			due := now.Add(w.Interval)
			if !w.Until.IsZero() && w.Until.Before(due) {
				due = w.Until
			}
			r.looks[path] = look{due: due}
		}
	}
	for _, e := range started {
		if e.Look {
			r.looks[e.Step] = look{key: e.Key}
		}
	}
}

// pruneLooks forgets the steps that have stopped looking, and returns the keys of the looks
// that may go on. A paused run finishes those that are under way.
func (r *Run) pruneLooks() (keys []string) {
	if len(r.looks) == 0 {
		return nil
	}
	waits := r.lookWaits()
	for path, l := range r.looks {
		switch {
		case waits[path] == nil, l.key == "" && r.State == run.Paused:
			delete(r.looks, path)
		case l.key != "":
			keys = append(keys, l.key)
		}
	}
	return keys
}

// LooksUnderWay returns how many looks the run has started and not heard of, and whether
// another is due and has no slot. Its record says neither.
func (r *Run) LooksUnderWay() (n int, held bool) {
	for _, l := range r.looks {
		if l.key != "" {
			n++
		}
		held = held || l == look{}
	}
	return n, held
}

// Looks reports whether a step of the run waits by looking, which takes a host.
func (r *Run) Looks() bool { return len(r.lookWaits()) > 0 }

// NextLook returns when the host next needs a [Tick] for a look, or else the given time,
// whichever is first. Zero is never.
func (h *Host) NextLook(or time.Time) time.Time {
	for _, r := range h.runs {
		for _, l := range r.looks {
			if !l.due.IsZero() {
				or = times.Earlier(or, l.due)
			}
		}
	}
	return or
}
