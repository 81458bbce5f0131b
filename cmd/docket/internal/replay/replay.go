// Package replay is docket replay and docket record: it finds past runs on their tickets, has
// package playbooks play them again, and reports on that. It only reads from ClickUp.
package replay

import (
	"context"
	"errors"
	"fmt"

	"docket/cmd/docket/internal/spend"
	"docket/daemon"
	"docket/daemon/config"
	"docket/internal/sorting"
	"docket/playbooks"
	"docket/playbooks/run"
)

// Options says what to replay.
type Options struct {
	Daemon   daemon.Options
	Playbook *playbooks.Playbook
	Query    daemon.RunQuery // of which only the time counts

	Live      []string      // the steps to execute,
	Performer run.Performer // what executes them,
	Guard     *spend.Guard  // and what that may cost

	Say      func(line string)
	Progress func(what string, done, of int)
}

// replayer is one replay under way.
type replayer struct {
	Options
	reader   *daemon.Reader
	play     playbooks.ReplayOptions
	versions map[run.Ref]*playbooks.Playbook // nil for one that is lost
	report   *Report
}

// Run replays a playbook's past runs. Once it has begun, it returns what it has found with
// any error.
func Run(ctx context.Context, o Options) (*Report, error) {
	for _, step := range o.Live {
		if err := o.Playbook.CheckLive(step); err != nil {
			return nil, fmt.Errorf("--live: %w", err)
		}
	}
	reader, err := daemon.NewReader(ctx, o.Daemon)
	if err != nil {
		return nil, err
	}
	cfg, ref := o.Daemon.Config, o.Playbook.Ref()
	r := &replayer{o, reader, playOptions(cfg, reader), map[run.Ref]*playbooks.Playbook{}, newReport(ref)}
	if reader.Since(ref.Name).IsZero() {
		o.Say("No playbook named " + ref.Name + " has been published.")
		return r.report, nil
	}
	r.Query.Playbooks = []string{ref.Name}
	r.Query.Progress = func(done, of int) { o.Progress("Reading tickets", done, of) }
	if len(o.Live) == 0 {
		err = r.each(ctx, func(past daemon.PastRun) error { return r.replay(ctx, past) })
	} else {
		err = r.live(ctx)
	}
	r.report.finish(err)
	return r.report, err
}

func playOptions(cfg *config.Config, reader *daemon.Reader) playbooks.ReplayOptions {
	return playbooks.ReplayOptions{
		Options: cfg.TestOptions(), Prefixes: cfg.CommandPrefixes, People: reader.People(),
		Redact: playbooks.NewRedactor(cfg.Sensitive()...).String,
	}
}

// each hands take the runs that can be replayed.
func (r *replayer) each(ctx context.Context, take func(daemon.PastRun) error) error {
	problems, err := r.reader.EachPastRun(ctx, r.Query, func(past daemon.PastRun) error {
		if !r.admits(past) {
			return nil
		}
		return take(past)
	})
	r.report.Problems = append(r.report.Problems, problems...)
	return err
}

// admits reports whether a run can be replayed, and otherwise notes why not.
func (r *replayer) admits(past daemon.PastRun) bool {
	switch state := past.Run.State; {
	case past.Problem != "":
		r.report.Problems = append(r.report.Problems, unreliable(past).Error())
	case state.Ended() || state == run.Escalated:
		return true
	default:
		r.report.Open++
	}
	return false
}

func unreliable(past daemon.PastRun) error {
	return fmt.Errorf("run %d on ticket %s cannot be played: %s", past.Run.Number, past.Ticket.ID, past.Problem)
}

// live finds all runs first, to say what they may cost before any model is asked. It keeps
// only where they are, and reads each again when its turn comes, the newest first.
func (r *replayer) live(ctx context.Context) error {
	var all []Row
	err := r.each(ctx, func(past daemon.PastRun) error {
		all = append(all, rowOf(past))
		return nil
	})
	if err != nil || len(all) == 0 {
		return err
	}
	announcement, err := r.Guard.Announce(len(all), r.Playbook, r.play.Services)
	if err != nil {
		return err
	}
	r.Say(announcement)
	defer func() { r.report.noteUsage(r.Guard.Used()) }()
	r.play.Live, r.play.Secrets, r.play.Real = r.Live, r.Daemon.Config.Secrets, r.Guard.Around(r.Performer)
	sorting.Sort(all, newestFirst)
	for i, row := range all {
		r.Progress("Replaying runs", i, len(all))
		past, err := r.reader.PastRun(ctx, row.Ticket, row.Number)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			r.report.Problems = append(r.report.Problems, err.Error())
		case r.admits(past):
			if err := r.replay(ctx, past); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *replayer) replay(ctx context.Context, past daemon.PastRun) (err error) {
	ref := past.Run.Playbook
	own, known := r.versions[ref]
	if !known {
		if own, err = r.reader.Version(ctx, ref); err != nil && !errors.Is(err, daemon.ErrLostVersion) {
			return err
		}
		r.versions[ref] = own
	}
	result, err := r.Playbook.Replay(ctx, past.PastRun, own, r.play)
	switch {
	case err != nil:
		return err
	case r.Guard.Reached():
		return spend.ErrReached
	case ref == r.Playbook.Ref() && len(r.Live) == 0: // No version can differ from itself.
		result.Doubt = ""
	}
	r.report.add(past, result)
	return nil
}
