package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// maxRaces is how often a push starts over because somebody else's got there first.
const maxRaces = 5

// Push commits the changes of the script that After names, puts them on top of whatever
// others have pushed to the run's branch, and returns the branch's new commit. If they
// conflict with that, it pushes them to a branch of their own. With no changes it does nothing.
//
// A crash at any point is harmless: a repeat finds the commit on one of those branches,
// or else reports [ErrLost].
func (c *Checkout) Push(ctx context.Context, p Place, g run.Git) (run.GitOutput, error) {
	s, err := c.open(ctx, p, g.Workspace)
	if err != nil {
		return run.GitOutput{}, err
	}
	defer s.close()
	if !s.continues() {
		return run.GitOutput{Commit: s.Commit}, nil
	}
	if !s.intact(s.After) {
		return s.resume(ctx, g)
	}
	changed, err := s.stage(ctx)
	if err != nil {
		return run.GitOutput{}, err
	}
	if len(changed) == 0 {
		c.readers[s.After] = true // so that a repeat gives the same answer
		return run.GitOutput{Commit: s.Commit}, s.settle(ctx, s.Commit)
	}
	tree, err := s.inTree(ctx, "write-tree")
	if err != nil {
		return run.GitOutput{}, err
	}
	work, err := s.commitTree(ctx, g, tree, s.Commit)
	if err != nil {
		return run.GitOutput{}, err
	}
	b, err := s.branch(ctx, g)
	if err != nil {
		return run.GitOutput{}, err
	}
	out, err := s.deliver(ctx, g, b, work)
	switch {
	case out.Aside != "":
		s.commit = "" // From now on that branch has the work, and people may change it there.
	case err == nil:
		s.moveTo(ctx, out.Commit)
	}
	return out, err
}

// resume goes on from what an earlier Push of the same changes has left on the remote.
func (s *session) resume(ctx context.Context, g run.Git) (run.GitOutput, error) {
	b, err := s.branch(ctx, g)
	var work string
	if err == nil {
		work, err = s.tipOf(ctx, s.aside())
	}
	switch {
	case err != nil && g.Again:
		return run.GitOutput{}, err
	case err != nil:
		return run.GitOutput{}, fmt.Errorf("%w, or else docket cannot tell: %w", ErrLost, err)
	case work == "" && !s.arrived(b):
		return run.GitOutput{}, ErrLost
	}
	return s.deliver(ctx, g, b, work)
}

// arrived reports whether the changes are on the run's branch, whoever has put them there.
func (s *session) arrived(b branch) bool {
	return slices.ContainsFunc(b.ahead, func(e entry) bool { return e.key == s.After })
}

// deliver gets work, a commit on top of the recorded one, onto the run's branch.
func (s *session) deliver(ctx context.Context, g run.Git, b branch, work string) (run.GitOutput, error) {
	for races := 0; !s.arrived(b); races++ {
		if b.foreign {
			return run.GitOutput{}, fmt.Errorf("the branch %s had commits before this run (%.12s), and docket will not "+
				"overwrite them; set workspace.continue to build on them, or give each run its own workspace.branch", s.Branch, g.Foreign)
		}
		commit, err := work, error(nil)
		if b.moved {
			commit, err = s.replay(ctx, g, work, b.tip)
		}
		if clash, ok := errors.AsType[conflict](err); ok {
			return s.setAside(ctx, work, clash)
		} else if err != nil {
			return run.GitOutput{}, err
		}
		refused := s.send(ctx, commit, s.Branch, b.tip)
		if refused == nil {
			return run.GitOutput{Commit: commit, Joined: b.moved}, nil
		}
		// If the branch has changed, only the reply was lost, or somebody else was quicker.
		tried := b.tip
		if b, err = s.branch(ctx, g); err != nil || b.tip == tried || races == maxRaces {
			return run.GitOutput{}, refused
		}
	}
	return run.GitOutput{Commit: b.tip, Joined: b.moved}, nil
}

// send sets a branch of the remote to commit, provided that it is still at tip.
func (s *session) send(ctx context.Context, commit, branch, tip string) error {
	ref := "refs/heads/" + branch
	_, err := s.online(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+tip, "--", s.remote.url, commit+":"+ref)
	if err != nil {
		return fmt.Errorf("cannot push the branch %s to %s (%w)", branch, s.remote.url, err)
	}
	_, _ = s.inRepo(ctx, "update-ref", ref, commit) // The next fetch does that too.
	return nil
}

// cleanMessage takes out what git refuses, and the line below which it looks for no trailers.
var cleanMessage = strings.NewReplacer("\x00", "", "------------------------ >8", "-- >8")

func (s *session) commitTree(ctx context.Context, g run.Git, tree, parent string) (string, error) {
	message := cmp.Or(strings.TrimSpace(cleanMessage.Replace(g.Message)), "Apply the changes of a step")
	message += fmt.Sprintf("\n\n%s: %s\n%s: %s\n", runTrailer, s.Owner, stepTrailer, s.After)
	author := cmp.Or(g.Author, s.committer())
	env := []string{"GIT_DIR=" + s.repo, "GIT_AUTHOR_NAME=" + author.Name, "GIT_AUTHOR_EMAIL=" + author.Email}
	return s.git(ctx, env, []byte(message), "commit-tree", "-p", parent, tree)
}
