package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/playbooks/run"
)

// A writing step that fails pushes nothing. Its last stage keeps what it has changed as one
// of its files, which is the same whether its script, a check or the push has failed.

// diffTimeout holds in place of the step's own limits, which may be why it has failed.
const diffTimeout = 5 * time.Minute

// keepsDiff reports whether a step that is failing has gone to the stage diff.
func (a *advance) keepsDiff(n *node, t *run.Trouble) bool {
	stage := n.Cursor.Stage
	acted := n.Cursor.Acts > 0 || n.heard && stage != run.StageCheckout
	pushed := stage == run.StagePush && a.upToDate // and then a stop rule has objected
	fails := t.State == run.Failed || t.State == run.Escalated
	if !a.commits(n) || !acted || pushed || !fails || stage == run.StageDiff {
		return false
	}
	n.Status, n.Cursor.Stage, n.Cursor.Failure = run.StepRunning, run.StageDiff, t
	n.Cursor.Lost, n.Cursor.Unstored = false, ""
	return true
}

// labelDiff makes the effect of that stage yield the step's files anew.
func (n *node) labelDiff(e *run.Effect) {
	e.Files, e.Yields, e.Logs, e.Timeout = below("out", n.files()), true, run.NoLogs, diffTimeout
}

// diffed hears its result, and ends the attempt. Changes that a crash has lost go unmentioned,
// since there may have been none.
func (a *advance) diffed(n *node, r run.Result) {
	t, why := *n.Cursor.Failure, ""
	switch {
	case r.FileFault != nil:
		why = a.fileFailure(r.FileFault).Reason
	case r.Outcome == run.Errored && !a.run.Confidential && !strings.Contains(t.Reason, r.Error):
		why = r.Error
	case r.Stored.Files != nil:
		n.Stored.Files, n.Stored.FilesIn = r.Stored.Files, r.Stored.FilesIn
		how := fmt.Sprintf("not pushed; to get them as a diff, run docket files %s %s DIR", a.scene.Ticket.ID, n.Path)
		t.Evidence = append(slices.Clip(t.Evidence), run.Evidence{Label: "changes", Text: how})
	}
	if why != "" {
		t.Reason += "; also, its diff is not kept: " + a.line(why)
	}
	a.giveUp(n, &t)
}
