package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// The trailers by which docket knows its commits again.
const (
	runTrailer  = "Docket-Run"
	stepTrailer = "Docket-Step-Key"
)

// Changes returns the paths at which the checkout differs from the recorded
// commit. A renamed file counts under both names, and an ignored one not at all.
func (c *Checkout) Changes(ctx context.Context, p Place, w run.Workspace) ([]string, error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	return s.stage(ctx)
}

// Push commits the changes of the script that w.After names, pushes them to the
// run's branch, and returns the run's new commit. With no changes it does nothing.
//
// A crash at any point is harmless: a repeat finds the commit on the remote, or
// else reports [ErrLost].
func (c *Checkout) Push(ctx context.Context, p Place, w run.Workspace, runID, message string) (commit string, err error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return "", err
	}
	defer s.close()
	if !s.continues() {
		return w.Commit, nil
	}
	if !s.intact(w.After) {
		return s.pushedBefore(ctx, runID)
	}
	changed, err := s.stage(ctx)
	if err != nil {
		return "", err
	}
	if len(changed) == 0 {
		c.readers[w.After] = true // so that a repeat gives the same answer
		return w.Commit, s.settle(ctx, w.Commit)
	}
	tip, ahead, err := s.branch(ctx, runID)
	if err != nil {
		return "", err
	}
	// The run's own commits there come from attempts that were never recorded.
	if i := slices.IndexFunc(ahead, func(c entry) bool { return !c.own }); i >= 0 {
		return "", fmt.Errorf("the branch %s has a commit that is not this run's (%.12s), and docket will not overwrite it; "+
			"move that work to another branch, or give each run its own workspace.branch", w.Branch, ahead[i].id)
	}
	if commit, err = s.commitStaged(ctx, runID, message); err != nil {
		return "", err
	}
	ref := "refs/heads/" + w.Branch
	if _, err := s.online(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+tip, "--", s.remote.url, commit+":"+ref); err != nil {
		if pushed, lost := s.pushedBefore(ctx, runID); lost != nil || pushed != commit { // else only the reply was lost
			return "", fmt.Errorf("cannot push the branch %s to %s (%w)", w.Branch, s.remote.url, err)
		}
	}
	// If these fail, the next step gets a new checkout.
	_, _ = s.inRepo(ctx, "update-ref", ref, commit)
	_ = s.settle(ctx, commit)
	return commit, nil
}

// pushedBefore returns the commit that an earlier Push of the same changes made.
func (s *session) pushedBefore(ctx context.Context, runID string) (string, error) {
	_, ahead, err := s.branch(ctx, runID)
	if err != nil {
		return "", fmt.Errorf("%w, or else docket cannot tell: %w", ErrLost, err)
	}
	for _, c := range ahead {
		if c.own && c.key == s.After {
			return c.id, nil
		}
	}
	return "", ErrLost
}

// entry is a commit on the run's branch.
type entry struct {
	id  string
	own bool   // this run made it, and nobody has amended it
	key string // of the script whose changes it holds
}

// branch returns the tip of the run's branch on the remote, or "" if there is
// none, and the commits on it that the recorded commit does not include.
func (s *session) branch(ctx context.Context, runID string) (tip string, ahead []entry, err error) {
	if err := s.mirror(ctx); err != nil {
		return "", nil, err
	}
	ref := "refs/heads/" + s.Branch
	refs, err := s.inRepo(ctx, "for-each-ref", "--format=%(refname) %(objectname)", ref)
	tip, exists := strings.CutPrefix(refs, ref+" ") // ref also matches the branches below it
	if err != nil || !exists {
		return "", nil, err
	}
	if err := s.fetchCommit(ctx); err != nil {
		return "", nil, err
	}
	trailer := func(key string) string { return "%x00%(trailers:key=" + key + ",valueonly,unfold,separator=%x2C)" }
	format := "--format=%H%x00%ce%x00%at%x00%ct" + trailer(runTrailer) + trailer(stepTrailer)
	log, err := s.inRepo(ctx, "log", format, s.Commit+".."+tip, "--")
	for line := range strings.Lines(log) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		id, committer, authored, committed, byRun, key := f[0], f[1], f[2], f[3], f[4], f[5]
		// The config may have named a committer since, and that may be a person who amends.
		ours := committer == s.committer().Email || committer == DefaultCommitter.Email
		ahead = append(ahead, entry{id, ours && authored == committed && byRun == runID, key})
	}
	return tip, ahead, err
}

func (s *session) commitStaged(ctx context.Context, runID, message string) (string, error) {
	tree, err := s.inTree(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	message = cmp.Or(strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")), "Apply the changes of a step")
	message += fmt.Sprintf("\n\n%s: %s\n%s: %s\n", runTrailer, runID, stepTrailer, s.After)
	return s.git(ctx, []string{"GIT_DIR=" + s.repo}, []byte(message), "commit-tree", "-p", s.Commit, tree)
}
