package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// The trailers by which docket knows its commits again.
const (
	runTrailer  = "Docket-Run"
	stepTrailer = "Docket-Step-Key"
)

// Follow returns the commit that the run's next step is to start from: the tip of its branch
// if others have pushed there, and otherwise the recorded one.
func (c *Checkout) Follow(ctx context.Context, p Place, g run.Git) (commit string, err error) {
	s, err := c.open(ctx, p, g.Workspace)
	if err != nil {
		return "", err
	}
	defer s.close()
	b, err := s.branch(ctx, g)
	if err != nil || !b.moved || b.foreign {
		return s.Commit, err
	}
	if s.intact("") {
		s.moveTo(ctx, b.tip)
	}
	return b.tip, nil
}

// moveTo brings the checkout to another commit, and leaves ignored files where they are.
// If that fails, the next step gets a new checkout.
func (s *session) moveTo(ctx context.Context, commit string) {
	s.commit = ""
	if _, err := s.inTree(ctx, "read-tree", "--reset", "-u", commit); err == nil {
		_ = s.settle(ctx, commit)
	}
}

// branch is the run's branch on the remote, as seen from the recorded commit.
type branch struct {
	tip   string  // empty if there is no such branch
	ahead []entry // the commits on it that the recorded one does not include

	// It has moved if others have added, rewritten or dropped commits. The run's own that
	// are ahead do not count: they come from attempts that were never recorded.
	moved   bool
	foreign bool // it still has the work that it had before the run, which is not to build on it
}

// entry is a commit on the run's branch.
type entry struct {
	id  string
	own bool   // this run made it, and nobody has amended it
	key string // of the script whose changes it holds
}

func isOwn(e entry) bool    { return e.own }
func isOthers(e entry) bool { return !e.own }

// branch fetches the run's branch.
func (s *session) branch(ctx context.Context, g run.Git) (branch, error) {
	if err := s.mirror(ctx); err != nil {
		return branch{}, err
	}
	return s.survey(ctx, g)
}

// survey looks at the run's branch as it was last fetched.
func (s *session) survey(ctx context.Context, g run.Git) (b branch, err error) {
	if b.tip, err = s.tipOf(ctx, s.Branch); err != nil || b.tip == "" || b.tip == s.Commit {
		return b, err
	}
	if s.fetchCommit(ctx) != nil { // It was rewritten, and the remote has dropped it.
		b.moved = true
		b.ahead, err = s.log(ctx, "--max-count=1000", b.tip)
		return b, err
	}
	b.ahead, err = s.log(ctx, s.Commit+".."+b.tip)
	dropped, droppedErr := s.log(ctx, b.tip+".."+s.Commit)
	b.moved = slices.ContainsFunc(b.ahead, isOthers) || slices.ContainsFunc(dropped, isOwn)
	b.foreign = slices.ContainsFunc(b.ahead, func(e entry) bool { return e.id == g.Foreign })
	return b, errors.Join(err, droppedErr)
}

// tipOf returns the commit of a branch in docket's repository, or "" if there is none.
func (s *session) tipOf(ctx context.Context, name string) (string, error) {
	ref := "refs/heads/" + name
	refs, err := s.inRepo(ctx, "for-each-ref", "--format=%(refname) %(objectname)", ref)
	if tip, exists := strings.CutPrefix(refs, ref+" "); exists { // ref also matches the branches below it
		return tip, err
	}
	return "", err
}

// log lists commits, the newest first.
func (s *session) log(ctx context.Context, revisions ...string) (entries []entry, _ error) {
	trailer := func(key string) string { return "%x00%(trailers:key=" + key + ",valueonly,unfold,separator=%x2C)" }
	format := "--format=%H%x00%ce%x00%at%x00%ct" + trailer(runTrailer) + trailer(stepTrailer)
	log, err := s.inRepo(ctx, slices.Concat([]string{"log", format}, revisions, []string{"--"})...)
	for line := range strings.Lines(log) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		id, committer, authored, committed, byRun, key := f[0], f[1], f[2], f[3], f[4], f[5]
		// The config may have named a committer since, and that may be a person who amends.
		ours := committer == s.committer().Email || committer == DefaultCommitter.Email
		entries = append(entries, entry{id, ours && authored == committed && byRun == s.Owner, key})
	}
	return entries, err
}
