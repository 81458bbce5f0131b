package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"docket/internal/spool"
	"docket/internal/text"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// How much of a log an answer shows.
const (
	logLines     = 60
	logLineWidth = 400
)

// log answers with the end of a step's log, and attaches the whole. A crash before the
// answer is posted leaves a spare copy of that.
func (h *Host) log(ctx context.Context, c Command) (Answer, error) {
	r, name, err := h.logMeant(ctx, c)
	if err != nil {
		return nil, err
	}
	asking := run.Steer{Command: run.Command{Word: "read the logs of"}, By: c.By, Named: h.env.Named}
	if err := steerers(&r.Run, asking); err != nil {
		return nil, err
	}
	if r.Confidential {
		return nil, run.Refusef("Run %d is confidential, so its logs are not shown here. "+
			"Whoever has docket's key can read them with: docket logs %s", r.Number, h.env.Ticket)
	}
	s, err := files.LogOf(r.Run, name)
	switch {
	case r.Abandoned && (err != nil || s.Effect != ""):
		return nil, run.Refusef("Run %d has no such log any more, because some of its records are deleted or edited.", r.Number)
	case err != nil:
		return nil, err
	}
	keeper, whole := h.env.Files(), false
	log, err := spool.Of(func(w io.Writer) (err error) {
		whole, err = keeper.Log(ctx, s, w)
		return err
	})
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, err
	case errors.Is(err, files.ErrNoLog):
		return nil, run.Refusef("%s of run %d has printed nothing since docket last started.", r.Name(s.Path), r.Number)
	case err != nil:
		return nil, run.Refusef("The log of %s in run %d cannot be fetched: %v.", r.Name(s.Path), r.Number, err)
	}
	defer log.Close()
	return showLog(ctx, keeper.Store, r.Run, s, log.Reader(), whole)
}

// logMeant returns the run that !log is about, and the step that it names, if any. Unless
// it names a run too, that is the latest with such a step, and an open one before others.
func (h *Host) logMeant(ctx context.Context, c Command) (_ *Run, step string, _ error) {
	args := c.Args
	if err := h.loadStepNamed(ctx, args); err != nil {
		return nil, "", err
	}
	titled := func(r *Run) bool { return r.PathOf(args[0].Rest) != args[0].Rest }
	if len(args) > 1 && h.find(titled) != nil { // A title needs no quotes.
		args = []run.Arg{{Value: args[0].Rest}}
	}
	if len(args) > 2 || slices.ContainsFunc(args, func(a run.Arg) bool { return a.Key != "" }) {
		return nil, "", run.Refusef("%[1]s takes a step, a run's number and then a step, or nothing. For the latest log, write %[1]s.", c.Typed())
	}
	if len(h.runs) == 0 {
		return nil, "", run.Refusef("There is no log: no playbook has run on this ticket. Type %shelp to see what you can start.", c.Prefix)
	}
	if len(args) > 0 {
		step = args[len(args)-1].Value
	}
	has := func(r *Run) bool { return len(files.Named(r.Run, step)) > 0 }
	runs := slices.Clone(h.runs)
	slices.Reverse(runs)
	r := runs[max(slices.IndexFunc(runs, (*Run).Open), 0)]
	switch i := slices.IndexFunc(runs, has); {
	case len(args) == 0, len(args) == 1 && has(r):
	case len(args) == 1 && i >= 0:
		r = runs[i]
	case h.named(args[0].Value) != nil:
		r = h.named(args[0].Value)
		if len(args) == 1 {
			step = ""
		}
	default:
		if err := h.noSuchRun(args[0].Value); err != nil {
			return nil, "", err
		}
		step = args[0].Value
	}
	return r, step, h.env.Journal.Load(ctx, r)
}

// loadStepNamed loads the steps of the runs, back to the last that has the step which args name.
func (h *Host) loadStepNamed(ctx context.Context, args []run.Arg) error {
	if len(args) == 0 || h.named(args[0].Value) != nil {
		return nil
	}
	for _, r := range slices.Backward(h.runs) {
		if err := h.loadSteps(ctx, r); err != nil || len(files.Named(r.Run, args[0].Rest)) > 0 {
			return err
		}
	}
	return nil
}

func showLog(ctx context.Context, to files.Store, r run.Run, s run.Step, log *io.SectionReader, whole bool) (Answer, error) {
	end, err := lastLines(log)
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(end) == "" {
		return nil, run.Refusef("%s of run %d has printed nothing so far.", r.Name(s.Path), r.Number)
	}
	status, what := string(s.Status), "The whole log"
	if s.Effect != "" {
		what = "The log so far"
	} else if !whole {
		what = "Only its end was kept"
	}
	answer := Answer{{Text: fmt.Sprintf("The log of %s in run %d (%s) ends with:", r.Name(s.Path), r.Number, status)}, {Block: end}}
	name := fmt.Sprintf("run-%d-%s.log.txt", r.Number, strings.NewReplacer("[", "-", "]", "").Replace(s.Path))
	address, err := to.Publish(ctx, name, log)
	if err != nil {
		return append(answer, Line{Text: "It could not be attached: " + err.Error() + "."}), ctx.Err()
	}
	return append(answer, Line{Text: what + ": ", Link: run.Link{Name: name, Size: log.Size(), URL: address}}), nil
}

func lastLines(log *io.SectionReader) (string, error) {
	from := max(0, log.Size()-256<<10)
	end, err := io.ReadAll(io.NewSectionReader(log, from, log.Size()-from))
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(string(end), "\r\n", "\n"), "\n"), "\n")
	lines = lines[max(0, len(lines)-logLines):]
	for i, line := range lines {
		if lines[i] = text.Head(line, logLineWidth); i == len(lines)-1 {
			lines[i] = text.Tail(line, logLineWidth)
		}
	}
	return strings.Join(lines, "\n"), err
}
