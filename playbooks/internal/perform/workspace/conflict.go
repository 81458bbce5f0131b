package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// conflict is the paths that both a step and somebody else have changed, in ways that git
// cannot join. It is empty if git could not try, as before version 2.38.
type conflict []string

func (c conflict) Error() string { return "a conflict in " + strings.Join(c, ", ") }

// replay returns a commit on top of tip with the changes from the recorded commit to work.
// The history stays a line, and tip need not descend from the recorded commit.
func (s *session) replay(ctx context.Context, g run.Git, work, tip string) (string, error) {
	_, lacksTip := s.inRepo(ctx, "merge-base", "--is-ancestor", tip, work)
	if lacksTip == nil && s.aheadOf(ctx, tip) { // Somebody has settled the conflict on the branch aside.
		return work, nil
	}
	// This stand-in for tip makes the recorded commit the base of the merge.
	theirs, err := s.commitTree(ctx, g, tip+"^{tree}", s.Commit)
	if err != nil {
		return "", err
	}
	merged, err := s.inRepo(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", theirs, work)
	if failed, ok := errors.AsType[*GitError](err); ok {
		_, paths, _ := strings.Cut(failed.stdout, "\x00") // They follow the tree.
		return "", conflict(slices.Compact(split(paths)))
	} else if err != nil {
		return "", err
	}
	return s.commitTree(ctx, g, strings.TrimSuffix(merged, "\x00"), tip)
}

// aheadOf reports whether tip has commits that the recorded one lacks.
func (s *session) aheadOf(ctx context.Context, tip string) bool {
	_, err := s.inRepo(ctx, "merge-base", "--is-ancestor", tip, s.Commit)
	return err != nil
}

// aside returns the name of the branch for changes that conflict with the run's.
func (s *session) aside() string {
	return s.Branch + "-conflict-" + s.After[max(len(s.After)-8, 0):]
}

// setAside pushes work to a branch of its own, unless it is there already.
func (s *session) setAside(ctx context.Context, work string, paths conflict) (run.GitOutput, error) {
	const most = 50
	tip, err := s.tipOf(ctx, s.aside())
	if err == nil && tip == "" {
		err = s.send(ctx, work, s.aside(), "")
	}
	if err != nil {
		return run.GitOutput{}, err
	}
	return run.GitOutput{Aside: s.aside(), Paths: paths[:min(len(paths), most)]}, nil
}
