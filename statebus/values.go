package statebus

import (
	"encoding/json"
	"iter"
	"slices"

	"docket/playbooks/run"
)

// minSpill is the size below which a value stays with its step.
const minSpill = 400

// large yields the values of r that are worth storing apart from it.
func large(r *run.Run) iter.Seq2[string, *run.JSON] {
	return func(yield func(string, *run.JSON) bool) {
		for name, v := range r.Values() {
			if len(*v) >= minSpill && !yield(name, v) {
				return
			}
		}
	}
}

// weight returns the size of all the values of r.
func weight(r *run.Run) (n int) {
	for _, v := range r.Values() {
		n += len(*v)
	}
	return n
}

// detach returns a copy of r whose values can be replaced without touching r's.
func detach(r run.Run) *run.Run {
	r.Steps, r.History = slices.Clone(r.Steps), r.History.Clone()
	for i := range r.Steps {
		r.Steps[i].Rounds = r.Steps[i].Rounds.Clone()
	}
	return &r
}

// Lighten returns r without its large values, which [Ledger.Load] has, and whether that saves
// enough memory to be worth loading them again.
func Lighten(r run.Run) (run.Run, bool) {
	const heavy = 2 << 10
	light := detach(r)
	for _, v := range large(light) {
		*v = nil
	}
	return *light, weight(&r)-weight(light) >= heavy
}

func setValues(r *run.Run, values map[string]run.JSON) {
	if len(values) == 0 {
		return
	}
	for name, v := range r.Values() {
		if data, ok := values[name]; ok {
			*v = data
		}
	}
}

// reread returns r as it comes back from storage. It shares with r only the bytes of its
// large values, which nobody changes, so its cost does not grow with those.
func reread(r run.Run) (run.Run, error) {
	lean, values := detach(r), map[string]run.JSON{}
	for name, v := range large(lean) {
		values[name], *v = *v, nil
	}
	var out run.Run
	data, err := marshal(lean)
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	setValues(&out, values)
	return out, err
}
