package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/playbooks/host/files"
	"docket/playbooks/run"
)

// StepQuery names a step on a ticket.
type StepQuery struct {
	Ticket string // its id or URL
	Run    int    // the run's number; 0 is the latest that has the step
	Step   string // its id or path
}

// stored returns the run that a query means, and the keeper of its ticket's files.
func (q StepQuery) stored(ctx context.Context, o Options) (run.Run, files.Keeper, error) {
	d, h, err := look(ctx, o)
	var report Report
	if err == nil {
		report, err = d.inspectNamed(ctx, h, q.Ticket)
	}
	if err != nil {
		return run.Run{}, files.Keeper{}, d.explain(err)
	}
	runs := slices.DeleteFunc(report.Runs, func(r RunReport) bool { return q.Run != 0 && r.Run.Number != q.Run })
	if len(runs) == 0 {
		return run.Run{}, files.Keeper{}, fmt.Errorf("ticket %s has no such run; docket inspect %[1]s lists its runs", q.Ticket)
	}
	sorting.Sort(runs, func(a, b RunReport) int { return b.Run.Number - a.Run.Number })
	has := func(r RunReport) bool { return len(files.Named(r.Run, q.Step)) > 0 }
	r := runs[max(slices.IndexFunc(runs, has), 0)]
	return r.Run, files.Keeper{Store: h.Bus.Archives(r.Ticket).Hurried()}, nil
}

// Log writes the stored log of a step, or without one of the step that most likely matters.
// It returns a remark for the reader, if that is not the whole log. It writes nothing to ClickUp.
func Log(ctx context.Context, o Options, q StepQuery, w io.Writer) (remark string, _ error) {
	ctx = retry.Foreground(ctx)
	r, keeper, err := q.stored(ctx, o)
	if err != nil {
		return "", err
	}
	s, err := files.LogOf(r, q.Step)
	if err != nil {
		return "", err
	}
	switch whole, err := keeper.Log(ctx, s, w); {
	case errors.Is(err, files.ErrNoLog):
		return "", fmt.Errorf("%s is still running, so only the daemon has its log; type !log %[1]s on the ticket", s.Path)
	case err != nil:
		return "", fmt.Errorf("the log of %s in run %d cannot be fetched: %w", s.Path, r.Number, err)
	case !whole:
		return fmt.Sprintf("only the end of the log of %s was kept", s.Path), nil
	}
	return "", nil
}

// SaveFiles writes the files of a step into a folder, and returns them. It overwrites none,
// and writes nothing to ClickUp.
func SaveFiles(ctx context.Context, o Options, q StepQuery, dir string) ([]run.FileRef, error) {
	ctx = retry.Foreground(ctx)
	r, keeper, err := q.stored(ctx, o)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, s := range files.Named(r, q.Step) {
		paths = append(paths, s.Path)
	}
	if len(paths) == 0 {
		return nil, files.NoSuchStep(r, q.Step)
	} else if len(paths) > 1 {
		parent, _, _ := strings.Cut(paths[0], "[")
		return nil, fmt.Errorf("%s ran once for each item; name one, as in %s, or all with %s", q.Step, paths[0], parent)
	}
	refs := run.FilesOf(r.Steps, paths[0])
	if len(refs) == 0 {
		return nil, fmt.Errorf("%s of run %d has no files; a step's files are what it leaves in $DOCKET_OUT", paths[0], r.Number)
	}
	return refs, keeper.Save(ctx, refs, dir)
}
