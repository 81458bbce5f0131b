package playbooks_test

import (
	"testing"

	"docket/playbooks"
	"docket/playbooks/run"
)

func TestWhatCannotBeReadIsNoSuccess(t *testing.T) {
	p := mustParse(t, "steps: [{ id: first, run: one }, { id: second, run: two }]")
	for name, spoil := range map[string]func(*run.Run){
		"no status":         func(r *run.Run) { r.Steps[0] = run.Step{Path: "first"} },
		"an unknown status": func(r *run.Run) { r.Steps[0] = run.Step{Path: "first", Status: "deferred"} },
		"unreadable pins":   func(r *run.Run) { r.Pinned = run.JSON(`{}`) },
	} {
		h := newHost(t, p)
		if _, err := h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}}); err != nil {
			t.Fatal(err)
		}
		spoil(&h.run)
		if effects, err := h.advance(run.Wake{}); err == nil {
			t.Errorf("with %s the run goes on, with %d effects", name, len(effects))
		}
	}
}

func TestTheNoteOfALossGoesAlsoWithoutItsCode(t *testing.T) {
	p := mustParse(t, "steps: [{ id: only, run: work, onInterrupt: repeat }]")
	for _, coded := range []bool{true, false} {
		h := newHost(t, p)
		_, _ = h.start(playbooks.Cause{Trigger: p.Manual(), Event: run.Event{By: cast["ana"]}})
		effects, err := h.advance(run.Resume{})
		if s := &h.run.Steps[0]; coded {
			s.Note = "in other words"
		} else {
			s.Cursor.Noted = false
		}
		h.finish("", effects, err)
		if note := h.run.Steps[0].Note; note != "" {
			t.Errorf("coded %t: the step still says %q", coded, note)
		}
	}
}
