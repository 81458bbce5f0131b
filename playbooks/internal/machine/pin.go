package machine

import (
	"encoding/json"
	"maps"
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// pin is one part of the ticket as it was when it was approved.
type pin struct {
	Path  eval.Path `json:"path"`            // below ticket
	Value run.JSON  `json:"value,omitempty"` // empty if there was no such key
	Step  string    `json:"step,omitempty"`  // the approval, if that is in a repeat and so holds for one round
}

func (a *advance) pins() []pin {
	var pins []pin
	_ = json.Unmarshal(a.run.Pinned, &pins) // load has read them, unless there are none
	return pins
}

// pin fixes the parts of the ticket that a step has shown.
func (a *advance) pin(n *node, shown []eval.Path) error {
	pins := a.pins()
	known := len(pins)
	for _, path := range shown {
		if path[0] != "ticket" {
			continue
		}
		ticket, _ := a.env(n).Get("ticket")
		p := pinOf(ticket, path[1:])
		if n.loop() != nil {
			p.Step = n.Path
		}
		covers := func(old pin) bool { return slices.Equal(old.Path, p.Path) && (old.Step == "" || old.Step == p.Step) }
		if !slices.ContainsFunc(pins, covers) {
			pins = append(pins, p)
		}
	}
	if len(pins) == known {
		return nil
	}
	stored := eval.Encode(pins)
	if err := a.fits("what it showed of the ticket", len(stored), stored); err != nil {
		return err
	}
	a.run.Pinned = stored
	return nil
}

// unpin frees the parts of the ticket that were approved in the last round of a repeat.
func (a *advance) unpin(loop *node) {
	pins := slices.DeleteFunc(a.pins(), func(p pin) bool { return run.Step{Path: p.Step}.Within(loop.Path) })
	a.run.Pinned = nil
	if len(pins) > 0 {
		a.run.Pinned = eval.Encode(pins)
	}
	delete(a.values, "ticket")
}

// pinOf follows a path for as long as it leads through objects.
func pinOf(v any, path eval.Path) pin {
	for i, key := range path {
		object, ok := v.(map[string]any)
		if !ok {
			return pin{Path: path[:i], Value: eval.Encode(v)}
		}
		if v, ok = object[key]; !ok {
			return pin{Path: path[:i+1]}
		}
	}
	return pin{Path: path, Value: eval.Encode(v)}
}

func (a *advance) pinnedTicket() any {
	ticket, _ := a.value("live ticket")
	for _, p := range a.pins() {
		ticket = p.over(ticket, p.Path)
	}
	return ticket
}

// over returns a copy of v that has the pinned value at the rest of the pin's path.
func (p pin) over(v any, rest eval.Path) any {
	if len(rest) == 0 {
		pinned, _ := eval.Decode(p.Value)
		return pinned
	}
	object := map[string]any{}
	if live, ok := v.(map[string]any); ok {
		maps.Copy(object, live)
	}
	if object[rest[0]] = p.over(object[rest[0]], rest[1:]); len(rest) == 1 && len(p.Value) == 0 {
		delete(object, rest[0])
	}
	return object
}
