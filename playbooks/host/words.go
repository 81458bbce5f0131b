package host

import (
	"context"
	"slices"

	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Word is a control word that docket knows without any playbook.
type Word struct {
	Name   string
	Args   string // as !help shows them
	Help   string // what it does, in lower case and without a full stop
	Advice string // what a halted run's card says it is for; STEP stands for the step

	// Reserved keeps playbooks from having the word. No further word can be, since
	// a playbook that has it must go on loading; the playbook's own then wins.
	Reserved bool
	Answers  bool // it replies to a run's open question
	Value    bool // what follows it is that reply, so it names a run only where it must

	// Personal says that only people may decide this, and no agent that speaks under their account.
	Personal bool

	assents bool // it lets a run go on, so its author must have seen the very question
	repeats bool // it does again what has halted the run
	stops   bool // it comes before anything is repeated for an interrupted run

	everyday bool // comments begin with it by chance, so it counts only with a prefix

	// A word for one run has these. One that starts another has do in place of steer.
	when   func(*run.Run) bool             // the states that take it
	who    func(*run.Run, run.Steer) error // why a person may not say it
	timely func(*run.Run, run.Steer) error // why it was not written for this state; may be nil
	args   func(*run.Run, run.Steer) error // why it does not take what follows it; may be nil
	advise func(run.Run) string            // in place of Advice, if that depends on the run; may be nil
	steer  machine.Action

	// Any other word is for the ticket as a whole.
	do       func(*Host, context.Context, Command) (Answer, error)
	Overview Overview // what a chat lists for it, if it names no ticket
}

// Overview is a list that answers a word for a chat as a whole. Such a word changes nothing.
type Overview int

// The overviews.
const (
	NoOverview Overview = iota
	OfRuns
	OfPlaybooks
)

// ByName is the word that starts a playbook by its name.
const ByName = "run"

// Words returns the table of control words, in the order in which they are offered.
func Words() []Word {
	return []Word{{
		Name: ByName, Args: "<playbook> [args]", Help: "starts a playbook by its name",
		Reserved: true, do: (*Host).runByName,
	}, {
		Name: "approve", Help: "approves what a waiting run shows",
		Reserved: true, Answers: true, Personal: true, assents: true,
		when: asks(run.ForApproval), who: approvers, timely: afterQuestion, steer: machine.Approve,
	}, {
		Name: "answer", Args: "<answer>", Help: "answers a run's question",
		Reserved: true, Answers: true, Value: true, assents: true,
		when: asks(run.ForAnswer), who: asked, timely: afterQuestion, steer: machine.Answer,
	}, {
		Name: Revise, Args: "<what>", Help: "sends a round back with your words, and starts the next",
		Answers: true, Value: true, Personal: true, assents: true,
		when: revisable, who: revisers, timely: afterQuestion, args: saysWhat, steer: machine.Revise,
	}, {
		Name: "reject", Args: "[why]", Help: "turns a waiting run down and ends it",
		Reserved: true, Answers: true, Personal: true,
		when: asks(run.ForApproval, run.ForAnswer), who: asked, timely: afterQuestion, steer: machine.Reject,
	}, {
		Name: "retry", Help: "runs the failed or escalated step again", Advice: "to run STEP again",
		Reserved: true, repeats: true,
		when: remedy("retry"), who: steerers, timely: afterHalt, args: noInput, advise: retryAdvice, steer: machine.Retry,
	}, {
		Name: "skip", Help: "goes on past an interrupted or skippable step", Advice: "to go on without STEP",
		Reserved: true, Personal: true,
		when: remedy("skip"), who: steerers, timely: afterHalt, steer: machine.Skip,
	}, {
		Name: Rerun, Args: "[--from STEP] [key=value …]",
		Help: "goes on in a new run, with the current playbook and these changes to the input",
		when: stopped, who: steerers, advise: rerunAdvice, do: (*Host).rerun,
	}, {
		Name: "pause", Help: "holds a run after its current step",
		Reserved: true, stops: true,
		when: in(run.Queued, run.Running, run.Waiting), who: steerers, steer: machine.Pause,
	}, {
		Name: "resume", Help: "lets a paused run go on", Advice: "to go on",
		Reserved: true,
		when:     in(run.Paused), who: steerers, steer: machine.Resume,
	}, {
		Name: "cancel", Help: "ends a run now and kills its step", Advice: "to end the run",
		Reserved: true, stops: true,
		when: open, who: steerers, steer: machine.End,
	}, {
		Name: "log", Args: "[step]", Help: "shows the end of a step's log, and attaches the whole",
		everyday: true, do: (*Host).log,
	}, {
		Name: "status", Help: "says where this ticket's runs stand",
		Reserved: true, do: (*Host).status, Overview: OfRuns,
	}, {
		Name: "help", Help: "lists what you can do here",
		Reserved: true, do: (*Host).help, Overview: OfPlaybooks,
	}}
}

// LookUp returns the word with a name. The zero Word is one that no run accepts.
func LookUp(name string) (Word, bool) {
	for _, w := range Words() {
		if w.Name == name {
			return w, true
		}
	}
	return Word{}, false
}

// Bare reports whether a comment is a command even without a prefix, where config allows that.
func Bare(playbooks []Playbook, c run.Command) bool {
	own := func(o Offer) bool { return o.Trigger.Type == run.OnCommand && o.Trigger.Word == c.Word }
	w, builtIn := LookUp(c.Word)
	prose := w.everyday || w.Name == Rerun && isSentence(playbooks, c) ||
		w.Name == Revise && !slices.ContainsFunc(playbooks, Playbook.HasRounds)
	return builtIn && !prose || slices.ContainsFunc(Offers(playbooks...), own)
}

// Accepted returns the words that a run takes now, whoever says them.
func Accepted(r run.Run) []Word {
	return slices.DeleteFunc(Words(), func(w Word) bool { return !w.Accepts(r) })
}

// Steers reports whether the word acts on one run, which an argument may pick.
func (w Word) Steers() bool { return w.when != nil }

// Accepts reports whether the state of a run takes the word now, whoever says it.
func (w Word) Accepts(r run.Run) bool { return w.Steers() && w.when(&r) }

// May reports whether a run would take the word from this person now.
func (w Word) May(r run.Run, who run.Person) bool {
	return w.Accepts(r) && w.barred(who) == nil && w.who(&r, run.Steer{By: who}) == nil
}

// barred refuses an agent a word that is for people, whatever its account may do.
func (w Word) barred(who run.Person) error {
	if w.Personal && who.Via != "" {
		return run.Refusef("%s is an agent, and an agent can never %s. A person must write that themselves.", who.Via, w.Name)
	}
	return nil
}

// futile reports whether the word is sure to leave a run where it is.
func (w Word) futile(r run.Run) bool { return w.repeats && r.Halt != nil && r.Halt.Futile }

func asks(kinds ...run.WaitKind) func(*run.Run) bool {
	return func(r *run.Run) bool {
		q := r.Question()
		return q != nil && slices.Contains(kinds, q.For)
	}
}

// remedy is for a word that the step machine names when it can help a halted run.
func remedy(word string) func(*run.Run) bool {
	return func(r *run.Run) bool { return r.Halt != nil && slices.Contains(r.Halt.Next, word) }
}

func in(states ...run.State) func(*run.Run) bool {
	return func(r *run.Run) bool { return slices.Contains(states, r.State) }
}

func open(r *run.Run) bool { return !r.State.Ended() }
