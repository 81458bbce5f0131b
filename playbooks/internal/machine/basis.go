package machine

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"docket/playbooks/internal/checks"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// This file says what a step's result depends on, and so whether it holds in another run.
//
// What differs between any two runs does not count, or no result would ever hold: the clock,
// run.*, event.by, ticket.updated, and who approved with which words. Neither do secrets.

// reads returns the paths that a step reads below some names.
func (s *Step) reads(names ...string) (paths []eval.Path) {
	for _, p := range s.Paths {
		if slices.Contains(names, p[0]) && !slices.ContainsFunc(paths, func(q eval.Path) bool { return slices.Equal(p, q) }) {
			paths = append(paths, p)
		}
	}
	// A step's env is a map, so the order in which they were found can differ between loads.
	slices.SortFunc(paths, slices.Compare)
	return paths
}

// checksOut reports whether a step needs the run's checkout.
func (a *advance) checksOut(n *node) bool {
	script := func(k checks.Check) bool { return k.Run != nil }
	return a.inWorkspace(n) && (n.def.Script || n.def.Probe != nil || slices.ContainsFunc(n.def.Checks, script))
}

// digestOf is short, since a record may have one for each step.
func digestOf(values ...run.JSON) string {
	sum := sha256.Sum256(eval.Encode(values))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// valueAt returns what a path leads to, or nil.
func valueAt(env eval.Env, p eval.Path) run.JSON {
	root, _ := env.Get(p[0])
	if object, ok := root.(map[string]any); ok && p[0] == "event" {
		object = maps.Clone(object)
		delete(object, "by")
		root = object
	}
	return pinOf(root, p[1:]).Value
}

// ticketRead returns the digest of what a step reads of the ticket, or "" if it reads
// nothing. Of a whole ticket only what people write there counts, since runs move, tag
// and assign their tickets as they go.
func (a *advance) ticketRead(n *node) string {
	var values []run.JSON
	for _, p := range n.def.reads("ticket") {
		switch {
		case len(p) == 1:
			for _, key := range []string{"title", "description", "fields"} {
				values = append(values, valueAt(a.env(n), eval.Path{"ticket", key}))
			}
		case p[1] != "updated":
			values = append(values, valueAt(a.env(n), p))
		}
	}
	if values == nil {
		return ""
	}
	return digestOf(values...)
}

// stepsRead returns the digest of what a step reads of other steps, and of what the steps
// around it hand down: its index, and the input of a used playbook.
func (a *advance) stepsRead(n *node) string {
	var values []run.JSON
	steps := a.steps(n)
	for id, facts := range steps {
		if other := a.find(n, id); other != nil && other.def.Approves {
			delete(facts.(map[string]any), "output")
		} else if other != nil && slices.Contains(n.def.From, id) { // It is given the files too.
			steps[id] = []any{facts, other.Stored.Files}
		}
	}
	for _, p := range n.def.reads("steps") {
		values = append(values, pinOf(steps, p[1:]).Value)
	}
	for _, p := range n.handedDown() {
		values = append(values, valueAt(a.env(n), p))
	}
	return digestOf(values...)
}

func (n *node) handedDown() []eval.Path {
	if n.caller() != nil {
		return n.def.reads("index", "input")
	}
	return n.def.reads("index")
}

// difference completes "since then, …" with how a step is no longer what it was in the old
// run, or returns "". What it reads of other steps is for [advance.stepsRead].
func (t *takeover) difference(n, was *node) string {
	if n.def.Source != was.def.Source {
		return "its definition has changed"
	}
	if file := changedFile(n.def, t.old.folder(was).Files, t.folder(n).Files); file != "" {
		return "the file " + file + " has changed"
	}
	for _, p := range n.def.reads("input", "event", "vars") {
		later := p[0] == "input" && n.caller() != nil && (n.caller().Memo == nil || was.Taken.If != "")
		if !later && !bytes.Equal(valueAt(t.env(n), p), valueAt(t.old.env(was), p)) {
			return strings.Join(p, ".") + " has changed"
		}
	}
	// The first release did not note what a step read. Then only a harmless one is repeated.
	if now := t.ticketRead(n); now != was.Basis.Ticket && (was.Basis.Ticket != "" || !was.acted()) {
		var names []string
		for _, p := range n.def.reads("ticket") {
			names = append(names, strings.Join(p, "."))
		}
		return cmp.Or(strings.Join(names, " or "), "the ticket") + " has changed"
	}
	if from, to := t.old.run.Source, t.run.Source; t.checksOut(n) && (from.Repo != to.Repo || from.Ref != to.Ref) {
		return "the workspace has changed"
	}
	return ""
}

// changedFile returns a published file that has changed, and whose name a step spells out.
// Nobody knows which others its scripts open.
func changedFile(s *Step, old, now []run.File) string {
	for _, f := range now {
		i := slices.IndexFunc(old, func(o run.File) bool { return o.Path == f.Path })
		if i >= 0 && bytes.Equal(old[i].Data, f.Data) || !strings.Contains(s.Source, path.Base(f.Path)) {
			continue
		}
		// Source is JSON, in which a line of a script begins after \n.
		named := regexp.MustCompile(`(\\[nt]|[^\w.-])` + regexp.QuoteMeta(path.Base(f.Path)) + `[^\w.-]`)
		if named.MatchString(s.Source) {
			return f.Path
		}
	}
	return ""
}
