package host

import (
	"context"
	"slices"

	"docket/playbooks/host/files"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

// Signal is something for one run to hear, such as the result of an effect.
type Signal struct {
	Run    string // the run's id
	Signal run.Signal
}

func (h *Host) onSignal(ctx context.Context, s Signal) error {
	r := h.Run(s.Run)
	if r == nil || r.Abandoned || r.Book == nil {
		return nil
	}
	if results, ok := s.Signal.(run.Results); ok {
		return h.hearResults(ctx, r, results)
	}
	return h.signal(ctx, r, s.Signal)
}

// Tick lets every open run go on as far as it can. It belongs after the commands
// that are due, so that one which was typed during a downtime is in time.
type Tick struct {
	Wake bool // the clock, the ticket or the gate may have something new for them
}

func (h *Host) onTick(ctx context.Context, t Tick) error {
	for _, r := range h.runs {
		if !r.Open() || r.Book == nil {
			continue
		}
		err := h.resume(ctx, r)
		if err == nil {
			err = h.hearReplies(ctx, r)
		}
		if err == nil && (t.Wake || r.Rerun != nil && r.State == run.Queued) {
			err = h.signal(ctx, r, run.Wake{})
		}
		if err == nil {
			err = h.hearClosings(ctx, r)
		}
		if err == nil {
			err = h.startLooks(ctx, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resume tells a run that was taken over that its effects were interrupted.
func (h *Host) resume(ctx context.Context, r *Run) error {
	if !r.Interrupted || r.Book == nil {
		return nil
	}
	err := h.signal(ctx, r, run.Resume{})
	r.Interrupted = err != nil
	return err
}

// hearReplies gives a run the replies that it waits for, if they have come.
func (h *Host) hearReplies(ctx context.Context, r *Run) error {
	for _, s := range r.Steps {
		if s.Wait == nil || s.Wait.For != run.ForReply {
			continue
		}
		if reply, ok := h.env.World.Reply(*s.Wait); ok {
			if err := h.signal(ctx, r, reply); err != nil {
				return err
			}
		}
	}
	return nil
}

// Awaited returns the tickets whose closing the run waits for, as it names them.
func (r *Run) Awaited() (tickets []string) {
	for _, w := range r.Waits() {
		if w.For == run.ForClosed {
			tickets = append(tickets, w.Tickets...)
		}
	}
	return tickets
}

// hearClosings tells a run which of the tickets that it waits for are closed, and
// again if that has brought it to another such wait.
func (h *Host) hearClosings(ctx context.Context, r *Run) error {
	for {
		news, err := h.env.World.Closed(ctx, r.Awaited())
		if err != nil || len(news.Tickets)+len(news.Unseen) == 0 {
			return err
		}
		rec := recorder{journal: h.env.Journal, run: r}
		if err := h.advance(ctx, &rec, news); err != nil || !rec.saved {
			return err
		}
	}
}

// Damage says that the ticket no longer shows a run as its host has it.
type Damage struct {
	Run   string // the run's id
	Doubt string // why the host's own state cannot be trusted either, if it cannot
}

// onDamage hands a run that is in doubt to a person. Any other it writes again, and
// puts its question anew if people may have read another.
func (h *Host) onDamage(ctx context.Context, d Damage) error {
	switch r := h.Run(d.Run); {
	case d.Doubt != "":
		scene, err := h.env.World.Scene(ctx, nil, 0)
		if err != nil {
			return err
		}
		return h.overwrite(ctx, r, machine.Disown(r.Run, d.Doubt, scene.Now))
	case r.Book != nil && h.questionAltered(r):
		return h.answer(ctx, r, run.AskAgain{})
	default:
		return h.overwrite(ctx, r, r.Run)
	}
}

func (h *Host) questionAltered(r *Run) bool {
	q := r.Question()
	return q != nil && !q.Asked.IsZero() && h.env.Journal.Altered(r, *q)
}

// signal advances a run by a signal that answers nobody.
func (h *Host) signal(ctx context.Context, r *Run, sig run.Signal) error {
	return h.advance(ctx, &recorder{journal: h.env.Journal, run: r}, sig)
}

// answer advances a run by the signal with which it answers the input at hand.
func (h *Host) answer(ctx context.Context, r *Run, sig run.Signal) error {
	return h.advance(ctx, &recorder{journal: h.env.Journal, run: r, answers: true}, sig)
}

// recorder is the step machine's journal for one advance.
type recorder struct {
	journal Journal
	keeper  files.Keeper
	run     *Run
	answers bool
	saved   bool
}

func (rec *recorder) Save(ctx context.Context, next run.Run) (run.Run, error) {
	rec.saved = true
	next.Steps = rec.keeper.WithStoppedLogs(ctx, rec.run.Steps, next.Steps)
	return rec.journal.Save(ctx, rec.run, next, rec.answers)
}

// advance gives a run a signal, records what comes of it, and only then starts the
// effects. A crash between the two leaves a step that counts as interrupted.
func (h *Host) advance(ctx context.Context, rec *recorder, sig run.Signal) error {
	r := rec.run
	finished := h.stop(r, func(key string) bool { return ends(sig, key) })
	defer h.reconcile(r)
	if h.env.Files != nil {
		rec.keeper = h.env.Files()
	}
	scene, err := h.env.World.Scene(ctx, r, finished)
	if err != nil {
		return err
	}
	scene.Behind = h.behind(r)
	next, effects, err := r.Book.Advance(ctx, rec, scene, r.Run, sig)
	if err != nil {
		return err
	}
	r.Run = next
	r.noteLooks(sig, effects, scene.Now)
	h.perform(r, effects)
	return nil
}

// perform starts the effects of an advance. Those that the run has dropped are dead before
// that, so a finally step never runs beside the step that was cancelled.
func (h *Host) perform(r *Run, effects []run.Effect) {
	start := func(e run.Effect) {
		r.running = append(r.running, e.Key)
		h.env.Effects.Start(r, e)
	}
	inFlight := slices.Collect(r.InFlight())
	var wanted []run.Effect
	for _, e := range effects {
		if !e.Rejoin || slices.Contains(inFlight, e.Key) {
			wanted = append(wanted, e)
		} else if !slices.Contains(r.running, e.Key) {
			start(e) // An earlier host has left it running, and only its performer can stop it.
		}
	}
	h.stopUnwanted(r)
	old := func(key string) bool {
		return !slices.ContainsFunc(wanted, func(e run.Effect) bool { return e.Key == key })
	}
	if len(inFlight) > 0 && !slices.ContainsFunc(inFlight, old) {
		r.Interrupted = false // Nothing is left of what an earlier host had started.
	}
	for _, e := range wanted {
		h.stop(r, func(key string) bool { return key == e.Key })
		start(e)
	}
}

// overwrite answers the input at hand with a state that no signal has led to.
func (h *Host) overwrite(ctx context.Context, r *Run, next run.Run) error {
	saved, err := h.env.Journal.Save(ctx, r, next, true)
	if err == nil {
		r.Run = saved
		h.reconcile(r)
	}
	return err
}

// reconcile brings the effects in line with a run's record, and then the world. In
// that order, a lock is given up only when the steps that ran under it are dead.
func (h *Host) reconcile(r *Run) {
	h.stopUnwanted(r)
	h.env.World.Update(r)
}

func (h *Host) stopUnwanted(r *Run) {
	inFlight := slices.AppendSeq(r.pruneLooks(), r.InFlight())
	h.stop(r, func(key string) bool { return !slices.Contains(inFlight, key) })
}

// stop ends some of a run's effects, and returns how many there were.
func (h *Host) stop(r *Run, unwanted func(key string) bool) int {
	keys := slices.DeleteFunc(slices.Clone(r.running), func(key string) bool { return !unwanted(key) })
	if len(keys) > 0 {
		r.running = slices.DeleteFunc(r.running, unwanted)
		h.env.Effects.Stop(r, keys...)
	}
	return len(keys)
}
