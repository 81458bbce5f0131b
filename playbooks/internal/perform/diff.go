package perform

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/internal/perform/workspace"
	"docket/playbooks/run"
)

// diff yields the files of a step that has failed, and among them what it has changed in
// the workspace. If that is nothing, it yields nothing.
func diff(ctx context.Context, e run.Effect, c *workspace.Checkout, place workspace.Place) run.Result {
	changes, err := c.Diff(ctx, place, e.Git.Workspace)
	if err != nil {
		return workspaceFailure(err)
	} else if len(changes) == 0 {
		return run.Result{}
	}
	root, err := os.MkdirTemp(filepath.Dir(place.Dir), "")
	if err != nil {
		return effects.Failure(err)
	}
	defer func() { _ = scratch.Remove(root) }()
	r := room{out: filepath.Join(root, "out")}
	name := run.DiffFile
	for slices.ContainsFunc(e.Files, func(own run.FileRef) bool { return own.Name == "out/"+name }) {
		name = "docket-" + name
	}
	err = errors.Join(os.Mkdir(r.out, 0o700), os.WriteFile(filepath.Join(r.out, name), changes, 0o644))
	for _, ref := range e.Files {
		err = errors.Join(err, layOutFile(e, r, ref))
	}
	if err != nil {
		return effects.Failure(err)
	}
	var result run.Result
	collect(r.out, &result)
	return result
}
