package kinds

import (
	"encoding/json"
	"slices"
	"unicode/utf8"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/internal/tickets"
	"docket/playbooks/run"
)

// attached is the memo of a question with files, and a part of the output of attaching them.
type attached struct {
	Files []run.Link `json:"files"`
}

// withFiles returns the move that puts a question with links to files. Unless those very
// files are attached already, that is the move that attaches them.
func withFiles(c *step.Call, w *run.Wait, attach *eval.Data) (step.Move, error) {
	files, err := c.Attached(attach)
	if err != nil || len(files) == 0 || utf8.RuneCountInString(w.Question) > run.MaxText {
		return step.Move{Wait: w}, err // Nothing is published for a question that will be refused.
	}
	var memo attached
	switch result, heard := c.Signal.(run.Result); {
	case !heard:
		err = c.Recall(&memo)
	case result.Outcome != run.Done:
		err = step.Failed(result)
	default:
		err = json.Unmarshal(result.Output, &memo)
	}
	same := func(l run.Link, f run.FileRef) bool { return l.Name == f.Name && l.SHA256 == f.SHA256 }
	if err != nil || !slices.EqualFunc(memo.Files, files, same) {
		return tickets.Move(tickets.AttachFiles(files)), err
	}
	w.Files = memo.Files
	return step.Move{Wait: w, Memo: memo}, nil
}
