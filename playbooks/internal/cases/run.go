package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"docket/internal/times"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/internal/machine"
	"docket/playbooks/internal/redact"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// epoch is when a case starts, unless its event says otherwise: a Monday morning.
var epoch = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)

// Options is what cases need from outside. Only Parse, Card and Plain are required.
type Options struct {
	Parse func(comment string) (run.Command, bool)
	Card  func(run.Run) string         // the text of a run's card
	Plain func(markdown string) string // a comment as people see it

	Real     run.Performer       // for the steps that are mocked as real
	Groups   map[string][]string // everybody is in a group that this does not define
	Services run.Services
	Match    func(name string) bool

	MaxFileBytes int64 // 0 is the default

	SkipReal bool // leave out the cases that execute anything
	Began    func(name string)
	Ended    func(Result)
}

// Result is how one case went. It has passed if it has no Differences.
type Result struct {
	Name        string
	Pos         strict.Pos
	Differences []Difference
	Story       []string // what people and docket wrote, with the last card at the end
	Took        time.Duration

	AsksModel bool      // a model or an agent is mocked as real, so another play may go otherwise
	Used      run.Usage // by the steps that were executed
}

// Difference is one way in which a run was not as its case expects.
type Difference struct {
	Pos       strict.Pos
	What      string
	Want, Got string // both empty if What says it all
}

// Run runs the cases that match. If ctx ends, it returns the results so far. hosted returns
// the playbook with the plan that a case needs.
func (s *Suite) Run(ctx context.Context, hosted func(machine.Plan) memory.Playbook, o Options) []Result {
	var results []Result
	for _, c := range s.cases {
		if o.Match != nil && !o.Match(c.Name.Value) || o.SkipReal && c.executes() {
			continue
		}
		if o.Began != nil {
			o.Began(c.Name.Value)
		}
		began := time.Now()
		t := s.newTrial(c, o, hosted)
		if err := t.play(ctx); ctx.Err() != nil {
			break
		} else if err != nil {
			t.differences = append(t.differences, Difference{Pos: c.Name.Pos, What: err.Error()})
		}
		if guessed := t.host.GuessedGroups(); len(t.differences) > 0 && len(guessed) > 0 && t.namesPeople() {
			t.story = append([]string{"(everybody is in " + strings.Join(guessed, ", ") + "; to say who is, add groups under given)"}, t.story...)
		}
		if r := t.host.Run(); r.State != "" {
			t.story = append(t.story, o.Card(r))
		}
		results = append(results, Result{c.Name.Value, c.Name.Pos, t.differences, t.story, time.Since(began), s.asksModel(c), t.used})
		if o.Ended != nil {
			o.Ended(results[len(results)-1])
		}
	}
	return results
}

// Len returns how many cases there are.
func (s *Suite) Len() int { return len(s.cases) }

// trial is one case under way.
type trial struct {
	*Suite
	Case
	Options

	playbook    memory.Playbook
	host        *memory.Host
	calls       []call
	attempts    map[string]map[string]int // by path, and then by the rounds around that
	cards       []run.Run
	said        []string // all that docket wrote but the cards
	story       []string
	differences []Difference
	used        run.Usage

	// For a [Session]:
	realSecrets map[string]string
	guide       Guide
	posts       []memory.Post
	refusal     string
}

func (s *Suite) newTrial(c Case, o Options, hosted func(machine.Plan) memory.Playbook) *trial {
	return &trial{
		Suite: s, Case: c, Options: o, playbook: hosted(s.planFor(c)), attempts: map[string]map[string]int{},
	}
}

func (t *trial) start(ctx context.Context) error {
	secrets := map[string]string{}
	for _, name := range t.secrets {
		secrets[name] = cmp.Or(t.realSecrets[name], "test-secret-"+name)
	}
	t.host = memory.New(t.playbook, t.Given, memory.Options{
		Parse: t.Parse, Now: epoch, Groups: t.Groups, Services: t.Services, MaxFileBytes: t.MaxFileBytes,
		Secrets: secrets, Redact: redact.New(slices.Collect(maps.Values(secrets))...).String,
		Saved: t.saved, Posted: t.posted, Answered: t.answered, Speakers: t.speakers,
	})
	if t.Given.Comment != "" {
		t.tell(t.Given.By, t.Given.Comment)
	}
	return t.settle(ctx, t.host.Start(ctx))
}

func (t *trial) play(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	for _, turn := range t.Then {
		if err := t.take(ctx, turn); err != nil {
			return err
		}
	}
	t.judge(&t.Expect)
	return nil
}

// speakers returns those who write in the course of the case.
func (t *trial) speakers() (names []string) {
	for _, u := range t.Then {
		names = append(names, u.By.Value)
	}
	return names
}

// namesPeople reports whether the case says who does anything.
func (t *trial) namesPeople() bool {
	return t.Given.By != "" || slices.ContainsFunc(t.Then, func(u turn) bool { return u.By.Set() })
}

func (t *trial) take(ctx context.Context, turn turn) (err error) {
	if turn.After.Set() {
		t.story = append(t.story, "("+strict.FormatDuration(turn.After.Value)+" later)")
		err = t.pass(ctx, t.host.Now().Add(turn.After.Value))
	}
	if turn.Ticket != nil && err == nil {
		err = t.settle(ctx, t.host.Change(ctx, *turn.Ticket))
	}
	if turn.Comment != "" && err == nil {
		err = t.comment(ctx, turn)
	}
	if r := turn.Reply; r != nil && err == nil {
		t.tell("the agent", r.Text)
		err = t.settle(ctx, t.host.Reply(ctx, r.Text, r.Failed))
	}
	if turn.Expect != nil && err == nil {
		t.judge(turn.Expect)
	}
	return err
}

// comment lets somebody write on the ticket. A text that is no command is a mistake in the
// case, unless it has an author or a plain question is open.
func (t *trial) comment(ctx context.Context, turn turn) error {
	t.tell(turn.By.Value, turn.Comment)
	command, isCommand := t.Parse(turn.Comment)
	words, q := host.Vocabulary([]host.Playbook{t.playbook}), new(t.host.Run()).Question()
	switch {
	case !isCommand && (turn.By.Set() || q != nil && q.Plain):
		return t.settle(ctx, t.host.Say(ctx, turn.By.Value, turn.Comment))
	case !isCommand || !slices.Contains(words, command.Word):
		return fmt.Errorf("%q on line %d does not steer a run; write one of !%s", turn.Comment, turn.Pos.Line, strings.Join(words, ", !"))
	}
	return t.settle(ctx, t.host.Steer(ctx, turn.By.Value, command))
}

// pass lets time pass, and the run act whenever it is due.
func (t *trial) pass(ctx context.Context, until time.Time) (err error) {
	for again := true; again && err == nil; again = t.host.Now().Before(until) {
		err = t.settle(ctx, t.host.Pass(ctx, until))
	}
	return err
}

// settle takes what came of something that happened to the run, and then answers
// effects until the run is at rest. A pause between attempts passes by itself.
func (t *trial) settle(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[run.Refusal](err); ok {
		t.refusal = string(refusal)
		t.say("docket", t.refusal)
		return nil
	}
	var queue []underWay
	for err = cmp.Or(err, ctx.Err()); err == nil; err = cmp.Or(err, ctx.Err()) {
		if queue = t.enqueue(queue); len(queue) > 0 {
			queue, err = t.work(ctx, queue)
		} else if due := cmp.Or(nextAttempt(t.host.Run()), t.nextLook()); !due.IsZero() {
			err = t.host.Pass(ctx, due)
		} else {
			break
		}
	}
	return err
}

func (t *trial) perform(ctx context.Context, e run.Effect) error {
	var err error
	result := t.host.Files().Perform(ctx, e, func(ctx context.Context, e run.Effect) (result run.Result) {
		result, err = t.answer(ctx, e)
		return result
	})
	if err != nil {
		return err
	}
	result.Key = e.Key
	return t.host.Signal(ctx, result)
}

// nextAttempt returns when the first step that pauses between attempts is due.
func nextAttempt(r run.Run) (due time.Time) {
	for _, s := range r.Steps {
		if s.Cursor.Stage == run.StageBackoff && s.Wait != nil {
			due = times.Earlier(due, s.Wait.Until)
		}
	}
	return due
}

func (t *trial) tell(by, text string) { t.story = append(t.story, cmp.Or(by, "you")+": "+text) }

func (t *trial) say(by, text string) {
	t.tell(by, text)
	t.said = append(t.said, text)
}

func (t *trial) answered(answer host.Answer) {
	for _, line := range answer {
		if line.Card != nil {
			line.Text, _, _ = strings.Cut(t.Card(*line.Card), "\n")
		}
		t.say("docket", strings.TrimSpace(line.Code+"  "+line.Text+line.Block+line.Link.Name))
	}
}

func (t *trial) posted(p memory.Post) {
	t.posts = append(t.posts, p)
	by := p.Step
	if p.Ticket != t.host.Own().ID {
		by += " on " + p.Ticket
	} else if p.Chat != "" {
		by += " to " + p.Chat
	}
	t.say(by, p.Change+t.Plain(p.Comment))
}
