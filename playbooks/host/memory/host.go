// Package memory is a ticket in memory, with the same host on it that the daemon
// has on a real one. docket test and docket run are both built on it.
//
// A [Host] holds the ticket, any other tickets and a clock, and does nothing by
// itself. Its driver lets people speak and time pass, takes the effects that runs
// want performed, and brings their results back. A run goes through JSON between
// any two signals, as it would through a record.
package memory

import (
	"cmp"
	"context"
	"io"
	"math"
	"strings"
	"time"

	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// Playbook is what the ticket in memory needs of a playbook.
type Playbook interface {
	host.Playbook
	// TitleFor returns the title of the ticket that a trigger creates for an event.
	TitleFor(host.Trigger, run.Event) string
	// People returns every person and group that the playbook names.
	People() []string
}

// Options configures a [Host]. Only Parse is required.
type Options struct {
	Parse  func(comment string) (run.Command, bool)
	Now    time.Time           // where the clock starts
	Groups map[string][]string // everybody is in a group that this does not define
	// Speakers are the people who will write on the ticket. With them, the host knows all who
	// go by a bare name. Nil takes any such name for a person's.
	Speakers func() []string

	Secrets  map[string]string
	Services run.Services
	Redact   func(string) string
	MaxSteps int // how many effects may be in flight; 0 is any number

	MaxFileBytes int64 // 0 is the default
	// Publish puts a log where people can read it, and says where. Nil puts it nowhere.
	Publish func(name string, content io.Reader) (string, error)

	Saved    func(run.Run)     // is shown each new state
	Answered func(host.Answer) // and each answer that is neither a new state nor a refusal
	Posted   func(Post)        // and all else that would appear on a ticket
	Stopped  func(key string)  // is told of each effect that has ended or is called off
}

// Host runs one playbook on a ticket in memory. It is not safe for concurrent use.
type Host struct {
	Board
	rules    *host.Host
	playbook Playbook
	options  Options
	given    Given
	due      []run.Effect
	store    store
	pending  files.Pending
}

// New returns a host on which no run has started.
func New(p Playbook, g Given, o Options) *Host {
	h := &Host{playbook: p, options: o, given: g}
	h.people = newDirectory(p.People(), o.Groups, g.Groups)
	h.now, h.posted = cmp.Or(time.Time(g.Event.At), o.Now), o.Posted
	h.seed(h.placed(g))
	h.store.publish = o.Publish
	env := env{h}
	h.rules = host.New(host.Env{
		Journal: env, Catalog: env, World: env, Effects: env, Files: h.Files,
		Ticket: h.Own().ID, Prefix: "!", MaxRunsPerHour: func() int { return math.MaxInt },
		Named: h.people.known,
	})
	return h
}

// Run returns the run that is at work, or else the last to end, as it was last saved. Its
// State is empty until one starts.
func (h *Host) Run() (latest run.Run) {
	for _, r := range h.rules.Runs() {
		if r.Open() {
			return r.Run
		} else if !r.Ended.Before(latest.Ended) {
			latest = r.Run
		}
	}
	return latest
}

// Offer puts another version of the playbook on offer. Runs keep the one that they have.
func (h *Host) Offer(p Playbook) { h.playbook = p }

// Now returns the time on the host's clock.
func (h *Host) Now() time.Time { return h.now }

// Take returns the effects that have been started since the last call. Those on
// tickets and chats are for [Board.Perform].
func (h *Host) Take() []run.Effect {
	due := h.due
	h.due = nil
	return due
}

// Steer is a command from a person, or from somebody who may if by is empty. The
// error for one that is turned down is a [run.Refusal].
func (h *Host) Steer(ctx context.Context, by string, c run.Command) error {
	h.now = h.now.Add(time.Millisecond) // a word counts only after what it replies to
	who := h.speaker(by, c.Word)
	h.write("", who, Comment{Text: strings.TrimSpace(c.Line + "\n" + c.Note)})
	return h.handle(ctx, h.command(c, who))
}

// Say is a comment that is no command, from a person or from somebody who may answer. It
// stays on the ticket, and answers a plain question.
func (h *Host) Say(ctx context.Context, by, text string) error {
	h.now = h.now.Add(time.Millisecond)
	words, _ := h.options.Parse("!" + host.AnswerWord + " " + text)
	c := h.command(words, h.speaker(by, host.AnswerWord))
	c.Plain.Text = strings.TrimSpace(text)
	h.write("", c.By, Comment{Text: c.Plain.Text})
	if !h.rules.Awaits(c) {
		return nil
	}
	return h.handle(ctx, c)
}

func (h *Host) speaker(by, word string) run.Person {
	who := h.people.inChat(h.people.find(by), h.Run().Event.Chat)
	if w, _ := host.LookUp(word); by == "" && w.Accepts(h.Run()) && !w.May(h.Run(), who) {
		return h.people.approver(h.Run())
	}
	return who
}

func (h *Host) command(c run.Command, by run.Person) host.Command {
	return host.Command{Command: c, ID: h.now.String(), By: by, At: h.now, Lists: h.lists(h.Own().List)}
}

// Reply gives the run the reply of the agent that it has waited longest for. If it
// waits for none, the error is a [run.Refusal].
func (h *Host) Reply(ctx context.Context, text string, failed bool) error {
	r := h.Run()
	w := r.AwaitedReply()
	if w == nil {
		return run.Refusal("The run waits for no agent's reply.")
	}
	return h.Signal(ctx, run.Replied{
		To: w.Message, From: w.Agent, Text: text, URL: "https://chat.example/reply", Failure: failed,
	})
}

// Deadline returns when the run next has something to do by itself, or zero for never.
func (h *Host) Deadline() time.Time { return h.rules.NextLook(new(h.Run()).Deadline()) }

// Pass moves the clock forward, and stops at each of the run's deadlines on the
// way. It returns early when one of them has started an effect.
func (h *Host) Pass(ctx context.Context, until time.Time) error {
	for due := h.Deadline(); !due.IsZero() && !due.After(until); due = h.Deadline() {
		h.now = times.Later(h.now, due)
		if err := h.handle(ctx, host.Tick{Wake: true}); err != nil || len(h.due) > 0 {
			return err
		}
		if h.Deadline().Equal(due) { // a halted run lets no deadline pass
			break
		}
	}
	h.now = times.Later(h.now, until)
	return nil
}

// Change changes a ticket as a person would, and lets the run see it.
func (h *Host) Change(ctx context.Context, t Ticket) error {
	h.Alter(t)
	return h.handle(ctx, host.Tick{Wake: true})
}

// Alter changes a ticket as a person would. The run sees that when it next hears anything.
func (h *Host) Alter(t Ticket) {
	if edited := h.Run().Watch.Edited; !h.now.After(edited) { // It comes after the run's own change.
		h.now = edited.Add(time.Millisecond)
	}
	h.change(t)
}

// Signal gives the run a signal, such as the result of an effect, and then all
// that follows from it at once.
func (h *Host) Signal(ctx context.Context, sig run.Signal) error {
	return h.handle(ctx, host.Signal{Run: h.Run().ID, Signal: sig})
}

// handle follows an input with a tick, as the daemon does.
func (h *Host) handle(ctx context.Context, in host.Input) error {
	answer, err := h.rules.Handle(ctx, in)
	if err != nil {
		return err
	}
	if answer != nil && h.options.Answered != nil {
		h.options.Answered(answer)
	}
	_, err = h.rules.Handle(ctx, host.Tick{Wake: h.Run().Held != ""}) // a slot may be free by now
	return err
}
