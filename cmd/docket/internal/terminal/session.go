package terminal

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"time"

	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/statebus/command"
)

// Session is one run on this machine.
//
// A person at a terminal can type a control word at any time. From a pipe or a
// file, a line is read only when the run needs a person, so that words given in
// advance meet the questions that they are meant for.
type Session struct {
	Playbook  *playbooks.Playbook
	Config    *config.Config
	Performer run.Performer // for all but ticket effects
	In        io.Reader
	Out       io.Writer

	// Each of Interrupts cancels the run, so a second one stops its finally steps too.
	Interrupts <-chan os.Signal
}

// Outcome is a run as a session left it, with its simulated ticket.
type Outcome struct {
	run.Run
	Ticket run.Ticket    `json:"ticket"`
	Posts  []memory.Post `json:"posts"`
}

// play is a session under way. One goroutine owns it, and effects run beside that.
type play struct {
	Session
	host    *memory.Host
	view    *view
	running map[string]func() // by the effect's key, what stops it and waits for that
	results chan run.Result
	doings  chan run.Activity
}

// Run returns once the run has ended, or needs a person and the input has ended.
// No step is still running when it returns.
func (s Session) Run(ctx context.Context, given memory.Given) (Outcome, error) {
	p := &play{Session: s, view: newView(s.Out, s.Config.Timezone), running: map[string]func(){}, results: make(chan run.Result)}
	p.doings = make(chan run.Activity, 1)
	secrets := maps.Clone(s.Config.Secrets)
	maps.DeleteFunc(secrets, func(_, value string) bool { return value == "" }) // this machine does not have them
	posts := []memory.Post{}
	p.host = s.Playbook.StandIn(given, memory.Options{
		Parse: func(comment string) (run.Command, bool) { return command.ParseText(comment, []string{"!", "/"}) },
		Now:   time.Now(), Groups: s.Config.Groups, MaxSteps: s.Config.MaxSteps,
		Secrets: secrets, Services: s.Config.Services, Redact: playbooks.NewRedactor(s.Config.Sensitive()...).String,
		Saved: p.view.show, Answered: p.show, MaxFileBytes: s.Config.MaxFileBytes, Publish: publishLog,
		Stopped: func(key string) {
			if stop := p.running[key]; stop != nil {
				stop()
			}
		},
		Posted: func(post memory.Post) {
			posts = append(posts, post)
			p.view.post(post, post.Ticket == p.host.Own().ID)
		},
	})
	err := p.loop(ctx)
	for _, stop := range p.running {
		stop()
	}
	for range p.running {
		<-p.results
	}
	return Outcome{p.host.Run(), p.host.Own(), posts}, err
}

func (p *play) loop(ctx context.Context) error {
	ahead := time.Until(p.host.Now()) // not zero if the event has a date of its own
	clock := func() time.Time { return time.Now().Add(ahead) }
	keys := newKeyboard(p.In)
	err := p.host.Start(ctx)
	for err == nil {
		if err = p.launch(ctx); err != nil || p.host.Run().State.Ended() {
			break
		}
		r, stuck := p.host.Run(), len(p.running) == 0 && needsPerson(p.host.Run())
		if stuck && keys.ended {
			return abandoned(r)
		}
		var due <-chan time.Time
		if deadline := p.host.Deadline(); !deadline.IsZero() {
			due = time.After(deadline.Sub(clock()))
		}
		next := func() error { return nil }
		select {
		case <-due:
		case <-p.Interrupts:
			next = func() error { return p.host.Steer(ctx, "", run.Command{Word: "cancel"}) }
		case result := <-p.results:
			p.running[result.Key]()
			delete(p.running, result.Key)
			next = func() error { return p.host.Signal(ctx, result) }
		case doing := <-p.doings:
			next = func() error { return p.host.Signal(ctx, doing) }
		case line, ok := <-keys.lines(stuck || r.Question() != nil):
			if keys.ended = !ok; ok {
				next = func() error { return p.hear(ctx, line, !keys.live) }
			}
		}
		err = errors.Join(p.host.Pass(ctx, clock()), next())
	}
	return err
}

// launch starts the effects that are due.
func (p *play) launch(ctx context.Context) error {
	for effects := p.host.Take(); len(effects) > 0; effects = p.host.Take() {
		for _, e := range effects {
			if !memory.Simulates(e) {
				p.start(ctx, e)
			} else if err := p.simulate(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *play) start(ctx context.Context, e run.Effect) {
	ctx, cancel := context.WithCancel(ctx)
	over := make(chan struct{})
	p.running[e.Key] = func() {
		cancel()
		<-over
	}
	e.Tell = func(doing run.Activity) {
		select {
		case p.doings <- doing:
		default: // the last one is not shown yet
		}
	}
	performers := host.Performers{Local: p.Performer, Files: p.host.Files()}
	go func() {
		result := performers.Perform(ctx, e)
		close(over)
		p.results <- result
	}()
}

// needsPerson reports whether an open run with no effect in flight has nothing
// to wait for but input.
func needsPerson(r run.Run) bool {
	for _, w := range r.Waits() {
		if (w.For == run.ForTime || w.For == run.ForLook) && r.State != run.Paused {
			return false
		}
	}
	return true
}

// abandoned says which line of input the run lacks.
func abandoned(r run.Run) error {
	lacks := "!ticket and the change that it waits for"
	switch q, reply := r.Question(), r.AwaitedReply(); {
	case r.State == run.Escalated:
		return nil // its card has said why
	case r.State == run.Paused:
		lacks = "!resume"
	case q != nil && q.For == run.ForApproval:
		lacks = "!approve"
	case q != nil:
		lacks = "!answer and the answer"
	case reply != nil:
		lacks = "!reply and what " + reply.Agent + " would say"
	}
	return errors.New("the run is " + string(r.State) + " and the input has ended; run it in a terminal, or pipe in a line with " + lacks)
}
