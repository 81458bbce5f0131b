// Package check holds a simulator's log against docket's promises.
//
// It is a second opinion. It imports nothing of the product, and has its own
// decoder for records, its own reader for playbooks and its own idea of what a
// command looks like. All it sees is the log: what ClickUp was sent, what people
// did, and the [Note] values with which a harness says that a daemon started or
// that a step touched the world.
//
// A [History] is that log, decoded. [History.Safety] finds what must never
// happen, and may be asked at any time. [History.Progress] finds what must
// happen in the end, and is fair only once faults have stopped for a while.
// Where a promise has a stated limit, a function in limits.go says exactly when
// it applies, and nothing else excuses a violation.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"docket/clickup/clickupsim"
)

// Rule names something that must hold.
type Rule string

// The eight promises, and then the rules that they rest on.
const (
	RunsOnce    Rule = "1: a finished step never runs again"
	NoGuess     Rule = "2: an interrupted step is never guessed at"
	ActsOnce    Rule = "3: a command is answered, and acts at most once"
	NothingOld  Rule = "4: nothing old fires, and a restart writes nothing"
	Approved    Rule = "5: an approval covers what was shown"
	Pinned      Rule = "6: a run keeps its playbook"
	NoSecrets   Rule = "7: secrets stay secret"
	NeedsNoDisk Rule = "8: a docket with an empty disk carries on"

	Signed      Rule = "every comment by docket holds a signed record"
	WriteFirst  Rule = "write, then act"
	OneLock     Rule = "one run acts under a lock"
	OneDaemon   Rule = "one daemon acts at a time"
	FiresOnce   Rule = "an event starts one run"
	ChainsEnd   Rule = "a chain of runs keeps its origin, ends, and says so once"
	StaysClosed Rule = "what somebody closes during a run stays closed"
	Finishes    Rule = "a run ends or waits for a person"
	Advises     Rule = "what a card advises is accepted"
	ChatOrder   Rule = "a chat keeps each ticket's commands in order, and none waits for another ticket"
	EndsWell    Rule = "cancelWhen ends a run, and finally steps come last and once"
	TakesTurns  Rule = "no more runs work at once than their playbook allows"
	LooksOnly   Rule = "a wait's look is harmless, and leaves no record"
	KeepsFiles  Rule = "a step's files are stored before its record, and reach later steps as they were"
	InRounds    Rule = "a repeat keeps to its max, and each round has its own keys"
	Remembers   Rule = "a history has the ticket and the earlier rounds, and only grows"
	Folds       Rule = "a card is folded once it is outranked, and keeps what was asked"
	Outsiders   Rule = "a script posts once, its state starts nothing, and an agent never approves"
	RunsOn      Rule = "an outage stops no step that nobody would repeat, and its result reaches the ticket"
	InBudget    Rule = "models, tools and agents use no more than their budgets"
	Granted     Rule = "a model calls only what it is granted"
	Gated       Rule = "nothing behind an approval runs without one"
	FailsAlone  Rule = "a bad ticket delays no other for long"
	InShadow    Rule = "a shadow run posts one comment, and writes nothing else"
	Saved       Rule = "the checkpoint is saved, in few comments"
	NoPanic     Rule = "docket's own code does not panic"
)

// Violation is one breach of a rule.
type Violation struct {
	Rule Rule
	clickupsim.Moment
	Text string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s [%s] %s", v.At.Format(timeFormat), v.Rule, v.Text)
}

// Facts are what the log does not say: the config, and who people are.
type Facts struct {
	Keys      []string          // every key that a daemon has had
	Tokens    []string          // likewise
	Secrets   map[string]string // by name
	Groups    map[string][]string
	Lists     []string          // the watched ones
	ListNames map[string]string // by id
	User      func(id string) clickupsim.User

	Settle, Overlap, CommandMaxAge time.Duration
	MaxChainDepth                  int
	DailyCaps                      []DailyCap // every one that a daemon has been given
}

// beginning comes before every moment, the zero one too.
var beginning = clickupsim.Moment{Seq: -1}

// audit is one pass over a history.
type audit struct {
	*History
	requests []clickupsim.Request
	found    []Violation
	past     clickupsim.Moment // nothing up to this is judged
}

func (a *audit) flag(rule Rule, at clickupsim.Moment, format string, args ...any) {
	if at.Seq > a.past.Seq {
		a.found = append(a.found, Violation{rule, at, fmt.Sprintf(format, args...)})
	}
}

func (a *audit) all(checks ...func(*audit)) []Violation {
	for _, check := range checks {
		check(a)
	}
	slices.SortStableFunc(a.found, func(x, y Violation) int { return cmp.Compare(x.Seq, y.Seq) })
	return a.found
}

// request returns the request that made a change of docket's.
func (a *audit) request(c clickupsim.Change) clickupsim.Request {
	if c.Request == unlogged {
		return unloggedRequest(c)
	}
	return a.requests[c.Request-1]
}

// Safety returns everything that has happened and must not, oldest first.
func (h *History) Safety(requests []clickupsim.Request) []Violation {
	a := &audit{History: h, requests: requests, past: cmp.Or(h.inherited, beginning)}
	return a.all(
		(*audit).shadows, (*audit).budgets, (*audit).dailyCaps, (*audit).grants, (*audit).delays,
		(*audit).signatures, (*audit).effects, (*audit).results, (*audit).looks, (*audit).ticketEffects, (*audit).duplicates, (*audit).ticketResults,
		(*audit).answers, (*audit).chatOrder, (*audit).chatDelays, (*audit).steering, (*audit).advice, (*audit).causes, (*audit).idleWrites,
		(*audit).reruns, (*audit).rounds, (*audit).remembers, (*audit).approvals, (*audit).versions, (*audit).secrets, (*audit).locks, (*audit).daemons, (*audit).floods,
		(*audit).files, (*audit).storedLate, (*audit).shownLogs,
		(*audit).questions, (*audit).copies, (*audit).mentions,
		(*audit).chains, (*audit).reopenings, (*audit).folds,
		(*audit).outsiders, (*audit).endings, (*audit).crowds, (*audit).outages, (*audit).panics)
}

// Progress returns everything that is still owed at the given time, except on the
// tickets that docket cannot reach.
func (h *History) Progress(requests []clickupsim.Request, now time.Time, unreachable ...string) []Violation {
	h.now, h.unreachable = now, unreachable
	for _, ticket := range unreachable {
		h.tickets[ticket].wasUnreachable = true
	}
	a := &audit{History: h, requests: requests, past: beginning}
	return a.all(
		(*audit).unanswered, (*audit).unfinished, (*audit).unfiredDrags, (*audit).unfiredCron, (*audit).unsaved,
		(*audit).unreported, (*audit).unwatched, (*audit).lostResults)
}
