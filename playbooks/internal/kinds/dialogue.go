package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/llm"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// modelMemo is how far a model step has come. It is saved before every call that
// writes and before every wait, so that after a restart the model is not asked
// again, and the call that is made is the one that was shown.
type modelMemo struct {
	Attempt  int              `json:"attempt,omitempty"`
	Talk     llm.Conversation `json:"talk"`
	Decided  string           `json:"decided,omitempty"`  // a person's last word on a call
	Repaired bool             `json:"repaired,omitempty"` // the model has been told the findings
	Repairs  int              `json:"repairs,omitempty"`  // and of how many drafts; an old record has 0 for 1

	// Of the pending call:
	Approved bool `json:"approved,omitempty"`
	Making   bool `json:"making,omitempty"` // it is counted, and the next result is its own
	Parts    int  `json:"parts,omitempty"`  // how many of its effects are done
}

// dialogue is a model step while it works out one move.
type dialogue struct {
	*Model
	modelMemo
	c      *step.Call
	called []string
}

// Next implements [step.Kind].
func (m *Model) Next(c *step.Call) (step.Move, error) {
	d := dialogue{Model: m, c: c}
	move, err := d.next()
	for _, cause := range []error{err, move.Invalid} {
		if f, _ := errors.AsType[*step.Failure](cause); f != nil && !f.Finding {
			f.Evidence = append(f.Evidence, d.changes()...)
		}
	}
	move.Simulated = m.simulated(c.Services)
	return move, err
}

func (d *dialogue) next() (step.Move, error) {
	if err := d.c.Recall(&d.modelMemo); err != nil {
		return step.Move{}, err
	}
	if d.Attempt != d.c.Attempt {
		d.takeOver()
	}
	if len(d.Talk.Messages) == 0 && d.c.Signal == nil { // all of this follows from the step, so there is nothing to remember
		inputs, err := d.c.Inputs()
		if err != nil {
			return step.Move{}, err
		}
		d.Talk.Say(opening(inputs))
		return d.carryOn(d.c, d.Talk)
	}
	if err := d.hear(); err != nil {
		return step.Move{}, err
	}
	move, err := d.plan()
	move.Called, move.Note, move.Memo = d.called, d.note(), eval.Encode(d.modelMemo)
	if move.Do == nil && move.Wait == nil && !d.c.MayRepair && !d.committed() {
		move.Memo = run.JSON("{}") // nobody needs the conversation now, and it could cost an attachment
	}
	return move, err
}

// Said returns a model step's conversation as a call finds it, and as the move
// that came of the call leaves it.
func Said(c *step.Call, move step.Move) (before, after llm.Conversation) {
	var was, now modelMemo
	_ = c.Recall(&was) // Next has read it
	if d := (dialogue{modelMemo: was}); was.Attempt != c.Attempt && !d.committed() {
		was = modelMemo{}
	}
	memo, changed := move.Memo.(run.JSON)
	if !changed || json.Unmarshal(memo, &now) != nil {
		now = was
	}
	return was.Talk, now.Talk
}

// committed reports whether the model has asked for a call that must not simply
// be asked for again: one that writes, or that was put to a person.
func (d *dialogue) committed() bool {
	for call := range d.Talk.Calls() {
		if v := call.Verdict; v.Denied == "" && (v.Writes || v.Approval) {
			return true
		}
	}
	return false
}

// takeOver begins an attempt. It starts afresh if it can, and otherwise goes on
// where the last one ended, so that no call which has been made is made again.
func (d *dialogue) takeOver() {
	if !d.committed() {
		d.modelMemo = modelMemo{Attempt: d.c.Attempt}
		return
	}
	d.Attempt, d.Repaired, d.Talk.Quote = d.c.Attempt, false, run.Claim{}
	_, answered := d.Talk.Answer()
	if _, stuck := d.Talk.Pending(); stuck == nil && !answered {
		return
	}
	for call := range d.Talk.Calls() {
		if !call.Done {
			call.Deny("the step was stopped")
		}
	}
	d.Talk.Say("Your work was not accepted, and you have another try. The calls that you have made stand, so do not make them again. Give your whole answer.")
}

func (d *dialogue) hear() error {
	switch sig := d.c.Signal.(type) {
	case run.Steer:
		return d.decided(sig)
	case run.Result:
		if d.Making {
			return d.made(sig)
		}
		return d.carried(sig)
	}
	if d.c.Findings != "" && (!d.Repaired || max(d.Repairs, 1) < d.c.Repair) {
		d.Repaired, d.Repairs = true, d.c.Repair
		d.Talk.Say("Your answer was not accepted. These findings are data, like the results of tools:\n\n" + d.c.Findings +
			"\n\nGive the whole answer again, with these put right.")
	}
	return nil
}

// carried takes the conversation as an effect has left it.
func (d *dialogue) carried(r run.Result) error {
	if r.Outcome != run.Done {
		return step.Failed(r)
	}
	before := d.madeCalls()
	d.Talk = llm.Conversation{}
	if err := json.Unmarshal(r.Output, &d.Talk); err != nil {
		return step.Faultf("the conversation with the model cannot be read")
	}
	all := d.madeCalls()
	d.called = all[min(len(before), len(all)):]
	return nil
}

func (d *dialogue) madeCalls() (targets []string) {
	for call := range d.Talk.Calls() {
		if call.Done && call.Verdict.Denied == "" {
			targets = append(targets, call.Verdict.Target())
		}
	}
	return targets
}

// pending returns the call that a signal is about.
func (d *dialogue) pending() (*llm.Call, error) {
	call, err := d.Talk.Pending()
	if call == nil && err == nil {
		err = step.Faultf("the conversation with the model has no open call")
	}
	return call, err
}

func (d *dialogue) decided(s run.Steer) error {
	call, err := d.pending()
	switch {
	case err != nil:
		return err
	case s.Command.Word == "approve":
		d.Approved, d.Decided = true, call.Verdict.Target()+" approved by "+s.By.String()
	case d.Tools[call.Verdict.Grant].OnReject != "continue":
		return rejection(s)
	default:
		call.Finish(strings.TrimSpace("A person rejected this call, so it was not made. "+s.Command.Text()), true)
		d.Decided = call.Verdict.Target() + " rejected by " + s.By.String()
	}
	return nil
}

// made hears how a part of the pending call ended. The model is told when a tool
// says no, but not of a server that is down: it cannot mend that.
func (d *dialogue) made(r run.Result) error {
	call, err := d.pending()
	if err != nil {
		return err
	}
	parts, err := d.parts(call)
	switch d.Parts++; {
	case err != nil:
		return err
	case r.Outcome == run.Done && d.Parts < len(parts):
		return nil
	case r.Outcome == run.Done:
		call.Finish(eval.Text(toolOutput(r)), false)
	case call.Verdict.BuiltIn && d.Parts > 1:
		call.Finish("Only a part of the change was made: "+r.Error, true)
	case call.Verdict.BuiltIn:
		call.Finish(r.Error, true)
	case len(r.Output) > 0:
		call.Finish(eval.Text(toolOutput(r)), true)
	default:
		return toolFailure(r)
	}
	d.Approved, d.Making, d.Parts = false, false, 0
	return nil
}

func (d *dialogue) parts(call *llm.Call) ([]step.Move, error) {
	v := call.Verdict
	parts, err := planCall(d.c, run.Tool{Server: v.Server, Name: v.Tool, Args: run.JSON(call.Args), ForModel: true, Keep: !d.Talk.Waits(call)}, v.BuiltIn)
	for _, part := range parts {
		if op := part.Do.Ticket; op != nil && op.Comment != "" { // or it could pass for a card
			op.Comment = d.who() + " says:\n\n" + op.Comment
		}
	}
	return parts, err
}

// plan returns what the conversation calls for.
func (d *dialogue) plan() (step.Move, error) {
	call, err := d.Talk.Pending()
	text, answered := d.Talk.Answer()
	switch {
	case err != nil:
		return step.Move{Invalid: &step.Failure{Detail: err.Error()}}, nil //nolint:nilerr // as a move, it keeps the memo
	case answered && d.unanswered():
		blank := &step.Failure{Reason: "the model gave no answer", Detail: "its reply has no text", Finding: true}
		return step.Move{Invalid: blank}, nil
	case answered:
		return answer(d.c.Schema, text), nil
	case call == nil || !call.Verdict.Recorded():
		return d.carryOn(d.c, d.Talk)
	case !d.Making:
		return d.clear(call)
	}
	parts, err := d.parts(call)
	if err != nil {
		return step.Move{}, err
	}
	move := parts[d.Parts]
	move.Doubt = append(move.Doubt, d.changes()...)
	if !call.Verdict.Writes {
		move.Recover = step.Repeat
	}
	return move, nil
}

// unanswered reports whether the model's last reply is blank where a word is due. One
// that has changed something may have nothing to add.
func (d *dialogue) unanswered() bool {
	for call := range d.Talk.Calls() {
		if call.Changed() {
			return false
		}
	}
	return d.Talk.Messages[len(d.Talk.Messages)-1].Blank
}

// clear takes a granted call through what depends on the run: how often its tool
// has been called, and a person's word.
func (d *dialogue) clear(call *llm.Call) (step.Move, error) {
	v := call.Verdict
	question := fmt.Sprintf("%s asks to call %s with:\n%s", d.who(), v.Target(), visible(call.Args))
	switch asks := v.Approval && !d.Approved; {
	case v.MaxCalls > 0 && d.c.Called[v.Target()] >= v.MaxCalls:
		call.Deny(fmt.Sprintf("%s has been called as often as one run may (%d)", v.Target(), v.MaxCalls))
		d.Approved = false
	case asks && utf8.RuneCountInString(question) > run.MaxText:
		call.Deny(fmt.Sprintf("a person must see the whole call, and only %d characters can be shown", run.MaxText))
	case asks:
		wait, err := d.Tools[v.Grant].put(d.c, run.Wait{For: run.ForApproval, Question: question, Count: 1})
		return step.Move{Wait: wait}, err
	default:
		d.Making, d.called = true, append(slices.Clip(d.called), v.Target())
	}
	return d.plan()
}
