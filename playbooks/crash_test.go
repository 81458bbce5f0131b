package playbooks_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/playbooks"
	"docket/playbooks/run"
)

var rounds = flag.Uint64("rounds", 1, "how many times as many random playbooks the crash tests run")

// TestACrashAtEveryPoint runs small random playbooks among random people and
// failures: once undisturbed, and then with a crash at each point where one can fall.
func TestACrashAtEveryPoint(t *testing.T) {
	c := census{}
	for seed := range 40 * *rounds {
		source := (&generator{Rand: rand.New(rand.NewPCG(seed, 1)), width: 2, depth: 1}).playbook()
		p := mustParse(t, source)
		points := c.play(t, p, source, seed, func(int) bool { return false })
		for at := range points {
			c.play(t, p, source, seed, func(point int) bool { return point == at })
		}
	}
	c.check(t)
}

// TestManyCrashes runs larger playbooks, and crashes at one point in fifteen.
func TestManyCrashes(t *testing.T) {
	c := census{}
	for seed := range 150 * *rounds {
		r := rand.New(rand.NewPCG(seed, 3))
		source := (&generator{Rand: r, width: 4, depth: 2}).playbook()
		c.play(t, mustParse(t, source), source, seed, func(int) bool { return r.IntN(15) == 0 })
	}
	c.check(t)
}

// census counts the states that runs were left in.
type census map[run.State]int

func (c census) play(t *testing.T, p *playbooks.Playbook, source string, seed uint64, crashAt func(point int) bool) (points int) {
	w := newWorld(t, p, seed, crashAt)
	if err := w.play(); err != nil {
		t.Fatalf("seed %d: %v\n%s%v", seed, err, source, w.log)
	}
	c[w.run.State]++
	return w.points
}

func (c census) check(t *testing.T) {
	t.Log(map[run.State]int(c))
	for _, state := range []run.State{run.Succeeded, run.Failed, run.Escalated, run.Rejected, run.Cancelled} {
		if c[state] == 0 {
			t.Errorf("no run was left %s, so the schedules miss something", state)
		}
	}
}

// world plays everything around one run, and keeps the truth about its effects.
type world struct {
	*host
	*rand.Rand
	crashAt  func(point int) bool
	points   int
	patience int // how often people will still retry or skip
	log      []turn

	flying   map[string]run.Effect // by key
	happened map[string]bool       // by key
	steps    map[string]string     // the step of each key
	finished map[string]bool       // the steps that a saved run has shown as finished
}

func newWorld(t *testing.T, p *playbooks.Playbook, seed uint64, crashAt func(int) bool) *world {
	return &world{
		host: newHost(t, p), Rand: rand.New(rand.NewPCG(seed, 2)), crashAt: crashAt, patience: 3,
		flying: map[string]run.Effect{}, happened: map[string]bool{}, steps: map[string]string{}, finished: map[string]bool{},
	}
}

// crashes marks a point where a crash can fall, and reports whether it does.
func (w *world) crashes() bool {
	w.points++
	return w.crashAt(w.points - 1)
}

func (w *world) play() (err error) {
	cause := playbooks.Cause{ID: "r1", Number: 1, Trigger: w.playbook.Manual(), Event: run.Event{Type: run.OnCommand, By: cast["ana"], At: w.scene.Now}}
	if w.run, err = w.playbook.Start(cause, w.scene); err != nil {
		return err
	}
	var sig run.Signal = run.Wake{}
	for range 2000 {
		if err := w.send(sig); err != nil {
			return err
		}
		w.scene.Now = w.scene.Now.Add(time.Duration(1+w.IntN(10)) * time.Second)
		if sig, err = w.next(); sig == nil || err != nil {
			return errors.Join(err, w.approvalsHeld(), w.closed())
		}
	}
	return errors.New("the run does not come to rest")
}

// send delivers a signal. A crash can fall before the save or after it.
func (w *world) send(sig run.Signal) error {
	w.lockHeld, w.stepsHeld = when(w.IntN(5) == 0, "locked"), when(w.IntN(8) == 0, "no slot")
	crashed := w.crashes()
	if crashed {
		w.saveErr = errors.New("crash")
	}
	was := w.run
	effects, err := w.advance(sig)
	w.log = append(w.log, turn{sig, err, w.run})
	if _, refused := errors.AsType[run.Refusal](err); err != nil && !refused && !crashed {
		return err
	}
	w.forgetRounds(was)
	if err := errors.Join(w.rewind(was), w.start(effects)); err != nil {
		return err
	}
	if w.saveErr = nil; crashed || w.crashes() {
		clear(w.flying)
		return w.send(run.Resume{})
	}
	return w.sound()
}

type turn struct {
	sig run.Signal
	err error
	run run.Run
}

func (t turn) String() string {
	var text strings.Builder
	switch sig := t.sig.(type) {
	case run.Result:
		fmt.Fprintf(&text, "\noutcome %d of %s", sig.Outcome, sig.Key)
	case run.Steer:
		fmt.Fprintf(&text, "\n%s %s", sig.By, sig.Command.Line)
	default:
		fmt.Fprintf(&text, "\n%T", sig)
	}
	fmt.Fprintf(&text, ", error %v: %s", t.err, t.run.State)
	for _, s := range t.run.Steps {
		fmt.Fprintf(&text, " %s=%s", s.Path, s.Status)
	}
	return text.String()
}

// rewind notes a retry of a failed run, after which its onFailure and finally steps run anew.
func (w *world) rewind(was run.Run) error {
	if was.State != run.Failed || was.Ending.State == run.Succeeded || w.run.Halt == was.Halt {
		return nil
	}
	if was.Undone() != "" {
		return fmt.Errorf("the run went on after its %s steps had undone things", was.Undone())
	}
	maps.DeleteFunc(w.finished, func(path string, _ bool) bool { return strings.Contains(path, "_late") })
	return nil
}

// forgetRounds lets the steps of a repeat run anew in each round, though never with an old key.
func (w *world) forgetRounds(was run.Run) {
	for _, old := range was.Steps {
		if i := slices.IndexFunc(w.run.Steps, func(s run.Step) bool { return s.Path == old.Path }); i < 0 ||
			w.run.Steps[i].Rounds.Number <= max(old.Rounds.Number, 1) {
			continue
		}
		below := func(path string) bool { return strings.HasPrefix(path, old.Path+".") }
		maps.DeleteFunc(w.finished, func(path string, _ bool) bool { return below(path) })
		for key, attempt := range w.steps {
			if below(attempt) {
				w.steps[key] = "an earlier round"
			}
		}
	}
}

func (w *world) start(effects []run.Effect) error {
	for _, e := range effects {
		attempt := fmt.Sprint(e.Step, "#", w.step(e.Step).Attempt)
		if _, twice := w.flying[e.Key]; twice || w.finished[e.Step] || w.steps[e.Key] != "" && w.steps[e.Key] != attempt {
			return fmt.Errorf("%s was issued although it is finished or in flight, or with the key of %q", attempt, w.steps[e.Key])
		}
		w.flying[e.Key], w.steps[e.Key] = e, attempt
	}
	keys := slices.Collect(w.run.InFlight())
	maps.DeleteFunc(w.flying, func(key string, _ run.Effect) bool { return !slices.Contains(keys, key) })
	for _, s := range w.run.Steps {
		if s.Status == run.StepSucceeded || s.Status == run.StepSkipped {
			w.finished[s.Path] = true
		} else if w.finished[s.Path] {
			return fmt.Errorf("%s was finished, and is now %s", s.Path, s.Status)
		}
	}
	return nil
}

func (w *world) step(path string) run.Step {
	return w.run.Steps[slices.IndexFunc(w.run.Steps, func(s run.Step) bool { return s.Path == path })]
}

// sound checks what must hold of any saved run.
func (w *world) sound() error {
	r, questions, waits := w.run, 0, 0
	for _, wait := range r.Waits() {
		if waits++; wait.Asks() {
			questions++
		}
	}
	halted := r.State.Ended() || r.State == run.Escalated
	switch flying := len(slices.Collect(r.InFlight())); {
	case flying != len(w.flying):
		return fmt.Errorf("the run has %d effects in flight, and its host %d", flying, len(w.flying))
	case questions > 1:
		return errors.New("two questions are open")
	case halted && flying+waits > 0, r.State.Ended() && r.Locked, flying > 0 && r.Lock != "" && !r.Locked:
		return errors.New("the run is at work, or holds its lock, when it must not")
	case !halted && r.State != run.Paused && flying+waits == 0 && r.Held == "":
		return errors.New("the run is open, and nothing will ever move it")
	case flying == 0 && r.Held == "":
		saves := w.saves
		if _, err := w.advance(run.Resume{}); err != nil || w.saves != saves {
			return errors.Join(errors.New("a restart wrote on a run with nothing in flight"), err)
		}
	}
	return nil
}

// approvalsHeld checks that a run did not succeed past an approval that it had asked for.
func (w *world) approvalsHeld() error {
	for _, s := range w.run.Steps {
		gate := strings.HasPrefix(s.Path[strings.LastIndex(s.Path, ".")+1:], "gate")
		if gate && w.run.State == run.Succeeded && w.run.Halt == nil && s.Attempt > 0 && !strings.HasPrefix(s.Note, "approved by") {
			return fmt.Errorf("the run succeeded, and %s was not approved", s.Path)
		}
	}
	return nil
}

// closed checks that a run which has ended by itself has been through its finally steps.
func (w *world) closed() error {
	r, has := w.run, strings.Contains(string(w.playbook.Source()), "finally:")
	if has && r.State.Ended() && r.State != run.Cancelled && r.Ending.State == "" {
		return errors.New("the run has ended without its finally steps")
	}
	return nil
}

func (w *world) steer(word string) run.Signal {
	return run.Steer{Command: typed("!" + word + " x=1"), By: cast[[]string{"ana", "ben"}[w.IntN(2)]], At: w.scene.Now}
}

// next returns what happens next, or nil once the run has ended or is left to a person.
func (w *world) next() (run.Signal, error) {
	r := w.run
	switch odds := w.IntN(400); {
	case r.Started.IsZero():
		return run.Wake{}, nil
	case r.State.Ended() || r.State == run.Escalated:
		if w.patience--; w.patience < 0 || r.Halt == nil || len(r.Halt.Next) == 0 {
			return nil, nil
		}
		return w.steer(r.Halt.Next[w.IntN(len(r.Halt.Next))]), nil
	case odds < 16:
		return w.steer([]string{"pause", "retry", "skip", "approve", "cancel", "resume"}[odds%6]), nil
	case odds < 20:
		w.scene.Ticket.Title += "!"
		return run.AskAgain{}, nil
	case len(w.flying) > 0 && odds < 300:
		return w.perform(w.flying[slices.Sorted(maps.Keys(w.flying))[w.IntN(len(w.flying))]])
	case r.State == run.Paused:
		return w.steer("resume"), nil
	case playbooks.Accepts(r, "reject") && odds%40 == 0:
		return w.steer("reject"), nil
	case playbooks.Accepts(r, "revise") && odds%3 == 0:
		return w.steer("revise"), nil
	case playbooks.Accepts(r, "approve") && odds%8 > 0:
		return w.steer("approve"), nil
	case playbooks.Accepts(r, "answer"):
		return w.steer("answer"), nil
	case odds%3 == 0:
		return run.Closed{Tickets: []string{"a", "b"}[:1+odds%2]}, nil
	}
	w.scene.Ticket.Closed, w.scene.Ticket.StatusType = w.IntN(3) > 0, "open"
	if w.scene.Ticket.Closed {
		w.scene.Ticket.StatusType = "closed"
	}
	if r.Deadline().After(w.scene.Now) && len(w.flying) == 0 {
		w.scene.Now = r.Deadline()
	}
	return run.Wake{}, nil
}

func (w *world) perform(e run.Effect) (run.Signal, error) {
	delete(w.flying, e.Key)
	r := run.Result{Key: e.Key, Output: []byte(`{"commit": "c", "paths": []}`)}
	own := e.Git == nil && w.step(e.Step).Cursor.Stage == run.StageAct
	switch odds := w.IntN(30); {
	case odds == 0:
		r.Outcome = run.Uncertain
		w.happened[e.Key] = w.happened[e.Key] || !e.Probe && w.IntN(2) == 0
	case e.Probe && !w.happened[e.Key]:
		r.Outcome = run.NotDone
	case e.Probe:
	case own && w.happened[e.Key] && strings.Contains(e.Step, "once"):
		return nil, fmt.Errorf("%s acted twice in one attempt", e.Step)
	case odds < 4:
		r.Outcome = run.Errored
	case odds < 9 && e.Git != nil && e.Git.Op == run.Push:
		r.Output = []byte(`{"aside": "conflict"}`)
	default:
		w.happened[e.Key] = true
	}
	return r, nil
}
