package machine

import (
	"fmt"
	"strings"

	"docket/playbooks/run"
)

// A look is the one effect that no record names. It is harmless, so a crash need not know
// of it, and its host alone remembers when the next one is due.

// Look asks for the effect with which a waiting step looks at the world. There is none if
// the gate has no slot for it.
type Look struct {
	run.Wake
	Step string // its path
}

func (n *node) looking() bool { return n.waiting() && n.Wait.For == run.ForLook }

// lookKey returns how the keys of a step's looks begin.
func (a *advance) lookKey(n *node) string { return a.key(n, "look", 0) }

// look plans a look. It draws on no budget.
func (a *advance) look(l Look) error {
	n := first(a.nodes(), func(n *node) bool { return n.looking() && n.Path == l.Step })
	if n == nil {
		return errStale
	}
	move, err := n.def.Kind.Next(a.call(n, nil))
	if err != nil {
		a.fail(n, err)
		return nil
	}
	e := a.label(n, *move.Look)
	e.Key, e.Look, e.Timeout, e.Lasts = a.lookKey(n), true, move.Look.Timeout, false
	// A server may answer a known key from its cache. On a runner, though, one key has each
	// look's Job replace the last.
	if e.Runner() == "" {
		e.Key += fmt.Sprint("-", a.now.UnixMilli())
	}
	if a.mayLook(e.Key) {
		a.looks = append(a.looks, e)
	}
	return nil
}

func (a *advance) mayLook(key string) bool {
	if gate, ok := a.scene.Gate.(run.LookGate); ok {
		return gate.StartLook(key) == ""
	}
	return a.scene.Gate == nil || a.scene.Gate.Start(key) == ""
}

// hearLook gives the result of a look to the step that waits for it.
func (a *advance) hearLook(r run.Result) error {
	n := first(a.nodes(), func(n *node) bool { return n.looking() && strings.HasPrefix(r.Key, a.lookKey(n)) })
	if n == nil {
		return errStale
	}
	if faultOf(r) == run.FilesMissing {
		n.Wait = nil
		a.lacksFiles(n, n.Cursor, r.FileFault)
	} else {
		a.pass(n, a.redactResult(r))
	}
	return nil
}
