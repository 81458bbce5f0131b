package machine

import (
	"slices"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// This file is what one round of a repeat knows of the one before.

// leftBehind returns what the current round of a repeat leaves for the next: the steps that
// can be read by id, the approval that sent it back wherever that is, and all files.
func (n *node) leftBehind() (past []run.PastStep) {
	revision := n.Rounds.Revision
	for c := range walk(n.lanes...) {
		p := run.PastStep{Path: c.Path, Status: c.Status, Output: c.Output, Stored: c.Stored}
		p.Started, p.Ended, p.Note = c.Started, c.Ended, c.Note
		switch named := sibling(n.lanes[0], c.def.ID); {
		case revision != nil && revision.Step == c.Path && (named == c || named == nil):
			p.Output = revision.Output
		case named == c:
		case c.Stored.Files != nil:
			p = run.PastStep{Path: c.Path, Stored: run.Stored{Files: c.Stored.Files, FilesIn: c.Stored.FilesIn}}
		default:
			continue
		}
		past = append(past, p)
	}
	return past
}

// ofRound returns round or previous, as n sees them.
func (n *node) ofRound(name string) (any, bool) {
	loop := n.loop()
	switch {
	case loop == nil:
		return nil, false
	case name == "round":
		return max(loop.Rounds.Number, 1), true
	case loop.Rounds.Previous == nil:
		return nil, true
	}
	namesFiles := slices.ContainsFunc(n.def.Paths, func(p eval.Path) bool {
		return len(p) > 2 && p[0] == "previous" && p[2] == "files"
	})
	previous, steps := map[string]any{}, loop.Rounds.PreviousSteps()
	for _, p := range loop.Rounds.Previous {
		if p.Status == "" {
			continue
		}
		facts := map[string]any{"status": string(p.Status), "log": p.Stored.Log()}
		if output, err := eval.Decode(p.Output); err == nil {
			facts["output"] = output
		}
		if files := FilesOf(steps, p.Path); len(files) > 0 || namesFiles {
			facts["files"], _ = eval.ValueOf(files) // Flat data always converts.
		}
		previous[IDOf(p.Path)] = facts
	}
	return previous, true
}

// previousFiles returns the files of the last round, if n's input names previous. Each
// step's are in the folder previous/ID.
func (n *node) previousFiles() (refs []run.FileRef) {
	if !n.readsPrevious() {
		return nil
	}
	return below("previous", run.FilesOf(n.loop().Rounds.PreviousSteps(), n.loop().Path))
}

// readsPrevious reports whether n's input names the last round, and not a step of that id.
func (n *node) readsPrevious() bool {
	return slices.Contains(n.def.From, "previous") && !slices.Contains(n.def.Reads, "previous") && n.loop() != nil
}
