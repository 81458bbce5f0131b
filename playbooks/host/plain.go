package host

import (
	"context"
	"slices"

	"golang.org/x/text/unicode/norm"

	"docket/playbooks/run"
)

// AnswerWord is the word that answers a question.
const AnswerWord = "answer"

// Plain is what a comment or reply that is no command says. In a [Command], the words are
// then what it would be with !answer before it.
type Plain struct {
	Text string
	Run  string // the id of the run in whose thread it stands, if any
}

// Awaits reports whether a run takes a plain comment for the answer to its question. If
// none does, the comment is not for [Host.Handle].
func (h *Host) Awaits(c Command) bool { return len(h.awaiting(c)) > 0 }

func (h *Host) awaiting(c Command) []*Run {
	word, _ := LookUp(AnswerWord)
	able := slices.DeleteFunc(slices.Clone(h.runs), func(r *Run) bool {
		q := r.Question()
		if c.Plain.Text == "" || !r.Open() || r.Book == nil || q == nil || !q.Plain {
			return true
		}
		if c.Chat != (run.Origin{}) && !slices.ContainsFunc(c.Seen, q.Asked.Equal) {
			return true
		}
		at, _ := c.dateFor(word, r) // It refuses only a question that the chat had not shown.
		_, err := Judge(r.Run, run.Steer{Command: c.Command, By: c.By, At: at})
		return err != nil
	})
	if i := slices.IndexFunc(able, func(r *Run) bool { return r.ID == c.Plain.Run }); i >= 0 {
		return able[i : i+1]
	}
	return able
}

// onPlain gives a plain comment to the run that awaits it.
func (h *Host) onPlain(ctx context.Context, c Command) error {
	word, _ := LookUp(AnswerWord)
	if _, err := h.accepting(ctx, word); err != nil {
		return err
	}
	able := h.awaiting(c)
	switch {
	case len(able) == 0:
		return nil
	case len(able) > 1:
		return which(c.Prefix+AnswerWord, " <answer>", able)
	case able[0].Question().Form == "": // Any text will do, so nothing in it is syntax.
		c.Command = run.Command{Prefix: c.Prefix, Word: AnswerWord, Note: norm.NFC.String(c.Plain.Text)}
	}
	return h.steerRun(ctx, word, c, able[0])
}
