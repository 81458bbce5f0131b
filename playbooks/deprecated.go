package playbooks

import (
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// ErrNotMatched says that the event is not one that the trigger fires on.
//
// Deprecated: Use [host.ErrNotMatched].
var ErrNotMatched = host.ErrNotMatched

// Accepts reports whether the run's state takes a control word now, whoever says it.
//
// Deprecated: Use [host.Word.Accepts].
func Accepts(r run.Run, word string) bool {
	w, _ := host.LookUp(word)
	return w.Accepts(r)
}

// May reports whether the run would take a control word from this person now.
//
// Deprecated: Use [host.Word.May].
func (p *Playbook) May(r run.Run, word string, who run.Person) bool {
	w, _ := host.LookUp(word)
	return w.May(r, who)
}

// Reexec does nothing.
//
// Deprecated: A process that is started to watch over a script now does that before main.
func Reexec() {}
