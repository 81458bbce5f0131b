package machine

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"docket/internal/text"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/plain"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// Everything that enters a run passes through this file, which hides secrets in
// it and then holds it to its size, in that order: half a secret is not found.

// The lengths of the texts that people read, in characters.
const (
	noteLength     = 200
	reasonLength   = 600
	evidenceLength = 1500 // all of a halt's together
)

// redact returns text as people may read it: its words, without secrets.
func (a *advance) redact(text string) string {
	text = plain.Text(text)
	if a.scene.Redact == nil {
		return text
	}
	return a.scene.Redact(text)
}

func (a *advance) redactValue(v any) any {
	if a.scene.Redact != nil {
		v, _ = eval.Rewrite(v, a.scene.Redact)
	}
	return v
}

// redactResult hides secrets in a result. In JSON it goes value by value, since
// an escape could hide a secret from it, and a replacement could break the syntax.
func (a *advance) redactResult(r run.Result) run.Result {
	if a.scene.Redact == nil {
		return r
	}
	r.Error, r.Log = a.redact(r.Error), a.redact(r.Log)
	if v, err := eval.Decode(r.Output); err != nil {
		r.Output = []byte(a.redact(string(r.Output)))
	} else if hidden, changed := eval.Rewrite(v, a.scene.Redact); changed {
		r.Output = eval.Encode(hidden)
	}
	return r
}

func (a *advance) redactCommand(c run.Command) run.Command {
	c.Line, c.Note, c.Fault, c.Args = a.redact(c.Line), a.redact(c.Note), a.redact(c.Fault), slices.Clone(c.Args)
	for i, arg := range c.Args {
		c.Args[i] = run.Arg{Key: a.redact(arg.Key), Value: a.redact(arg.Value), Flag: arg.Flag, Rest: a.redact(arg.Rest)}
	}
	return c
}

// admit prepares Go data to be stored in the run.
func (a *advance) admit(what string, data any) (value any, stored run.JSON, err error) {
	if value, err = eval.ValueOf(data); err != nil {
		return nil, nil, &step.Failure{Reason: what + " cannot be stored", Detail: err.Error()}
	}
	value = a.redactValue(value)
	stored = eval.Encode(value)
	size := len(stored)
	if text, ok := value.(string); ok { // as its author sees it, without quotes and escapes
		size = len(text)
	}
	return value, stored, a.fits(what, size, stored)
}

func (a *advance) fits(what string, size int, stored run.JSON) error {
	if size > run.MaxOutput {
		return tooLarge(what)
	}
	total := len(stored) + len(a.run.Input) + len(a.run.Pinned)
	for n := range walk(a.all()) {
		total += len(n.Output) + len(n.Memo)
		for _, past := range n.Rounds.Previous {
			total += len(past.Output)
		}
	}
	if total > run.MaxTotal {
		return step.Faultf("with %s the run would hold more than %d MiB; hand over less", what, run.MaxTotal>>20)
	}
	return nil
}

func tooLarge(what string) error {
	return step.Faultf("%s is larger than %d MiB; hand over only what later steps need", what, run.MaxOutput>>20)
}

// remember replaces a step's memo, unless memo is nil.
func (a *advance) remember(n *node, memo any) error {
	if memo == nil {
		return nil
	}
	_, stored, err := a.admit("what it must remember", memo)
	if err == nil {
		n.Memo = stored
	}
	return err
}

// line returns s as one short line.
func (a *advance) line(s string) string {
	return text.Head(text.OneLine(a.redact(s)), noteLength)
}

// trouble turns a failure into what people may read of it.
func (a *advance) trouble(n *node, f step.Failure) *run.Trouble {
	t := &run.Trouble{State: cmp.Or(f.State, run.Failed), By: f.By, Final: f.Final, Spent: f.Spent}
	if a.run.Confidential && f.Detail != "" {
		f.Reason, f.Detail = cmp.Or(f.Reason, "it stopped")+" (the details are confidential)", ""
	}
	t.Reason = text.Head(a.redact(f.Error()), reasonLength)
	if a.run.Confidential || t.State == run.Rejected {
		return t
	}
	evidence := append([]run.Evidence{{Label: "input", Text: a.inputText(n)}}, f.Evidence...)
	if output, ok := n.output(); ok {
		evidence = append(evidence, run.Evidence{Label: "output", Text: eval.Text(output)})
	}
	for _, e := range evidence {
		e.Text = strings.TrimSpace(a.redact(e.Text))
		if e.Text != "" {
			t.Evidence = append(t.Evidence, e)
		}
	}
	t.Evidence = excerpts(t.Evidence)
	return t
}

// excerpts cuts evidence down to its allowance. Short pieces stay whole, and the
// long ones share what is left: of a log the end, of anything else the start.
func excerpts(evidence []run.Evidence) []run.Evidence {
	order := make([]*run.Evidence, len(evidence))
	for i := range evidence {
		order[i] = &evidence[i]
	}
	slices.SortStableFunc(order, func(x, y *run.Evidence) int { return len(x.Text) - len(y.Text) })
	left := evidenceLength
	for i, e := range order {
		if share := left / (len(order) - i); isLog(*e) {
			e.Text = text.Tail(e.Text, share)
		} else {
			e.Text = text.Head(e.Text, share)
		}
		left -= utf8.RuneCountInString(e.Text)
	}
	return evidence
}
