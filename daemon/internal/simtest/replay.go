package simtest

import (
	"errors"
	"fmt"
	"strings"
	"testing/fstest"
	"time"

	"go.uber.org/zap"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/playbooks"
	"docket/playbooks/run"
	"docket/statebus/command"
)

// Replay does what docket replay and docket record do, with every run that is at its end or
// needs a person. It fails the test if a run differs from its own version, if its case fails
// or shows a secret, or if anything is written. It returns the doubt of each run, mostly empty.
func (w *World) Replay() (doubts []string) {
	w.T.Helper()
	const label = "replay"
	cfg, ctx := w.Config, w.T.Context()
	conn := w.Sim.Connect(clickupsim.Link{Label: label, Latency: 40 * time.Millisecond})
	reader, err := daemon.NewReader(ctx, daemon.Options{Config: &cfg, Log: zap.NewNop(), Transport: conn})
	if err != nil {
		w.T.Fatal(err)
	}
	o := playbooks.ReplayOptions{People: reader.People(), Redact: playbooks.NewRedactor(cfg.Sensitive()...).String}
	o.Parse = func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!", "/"}) }
	o.Card, o.Plain = func(run.Run) string { return "" }, strings.TrimSpace
	o.Groups, o.Services = cfg.Groups, cfg.Services

	states := []run.State{run.Succeeded, run.Failed, run.Rejected, run.Cancelled, run.Escalated}
	versions := map[run.Ref]*playbooks.Playbook{}
	_, err = reader.EachPastRun(ctx, daemon.RunQuery{States: states}, func(past daemon.PastRun) (err error) {
		ref := past.Run.Playbook
		if past.Problem == "" && versions[ref] == nil {
			versions[ref], err = reader.Version(ctx, ref)
		}
		if past.Problem != "" || past.Run.Disowned || errors.Is(err, daemon.ErrLostVersion) {
			return nil
		} else if err != nil {
			return err
		}
		doubt, err := w.replay(past.PastRun, versions[ref], o)
		if name := fmt.Sprintf("run %d of %s on %s", past.Run.Number, ref.Name, past.Ticket.ID); err != nil {
			w.T.Errorf("%s: %v", name, err)
		} else if doubt != "" {
			doubt = name + ": " + doubt
		}
		doubts = append(doubts, doubt)
		return nil
	})
	if err != nil {
		w.T.Fatal(err)
	}
	for _, r := range w.Sim.Requests() {
		if r.Conn == label && r.Write() {
			w.T.Errorf("a replay has sent a %s", r.Method)
		}
	}
	return doubts
}

func (w *World) replay(past playbooks.PastRun, own *playbooks.Playbook, o playbooks.ReplayOptions) (string, error) {
	ctx := w.T.Context()
	if result, err := own.Replay(ctx, past, own, o); err != nil || len(result.Differences) > 0 {
		return "", errors.Join(err, fmt.Errorf("it differs from itself: %v", result.Differences))
	}
	recording, err := own.Record(ctx, past, o)
	var text strings.Builder
	if err = errors.Join(err, playbooks.PrintCases(&text, recording.Case)); err != nil {
		return "", err
	}
	source := fmt.Appendf(nil, "%s\ntests:\n%s", withoutCases(string(own.Source())), &text)
	tested, faults := playbooks.Collection{FS: &w.folder}.Parse(fstest.MapFS{"p.yaml": {Data: source}}, "p.yaml", "", nil)
	if tested == nil || strings.Contains(text.String(), Secret) {
		return "", fmt.Errorf("its case has a secret or does not load: %s\n%s", fmt.Sprint(faults), source)
	}
	if results := tested.Test(ctx, o.Options); len(results[0].Differences) > 0 {
		return "", fmt.Errorf("its case fails: %v\n%s", results[0].Differences, source)
	} else if recording.Doubt != "" {
		return recording.Doubt + "\n" + string(source), nil
	}
	return "", nil
}
