package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"docket/internal/lazy"
	"docket/playbooks/run"
)

// Resolve returns the commit that a new run starts from, and says what its branch holds already.
func (c *Checkout) Resolve(ctx context.Context, p Place, g run.Git) (out run.GitOutput, err error) {
	s, err := c.open(ctx, p, g.Workspace)
	if err != nil {
		return out, err
	}
	defer s.close()
	if err := s.mirror(ctx); err != nil {
		return out, err
	}
	if g.Continue {
		if out.Commit, err = s.tipOf(ctx, s.Branch); err != nil || out.Commit != "" {
			return out, err
		}
	}
	if s.Commit, err = s.start(ctx); err != nil {
		return out, err
	}
	b, err := s.survey(ctx, g)
	if i := slices.IndexFunc(b.ahead, isOthers); i >= 0 {
		out.Foreign = b.ahead[i].id
	}
	out.Commit = s.Commit
	return out, err
}

// start returns the commit that Ref names on the remote.
func (s *session) start(ctx context.Context) (string, error) {
	if s.Ref != "" && s.Ref != "HEAD" {
		if commit, err := s.lookUp(ctx, s.Ref); err == nil {
			return commit, nil
		}
	}
	ref := cmp.Or(s.Ref, "HEAD") // neither that nor the likes of refs/pull/1/head are mirrored
	if err := s.fetch(ctx, ref); err != nil {
		return "", fmt.Errorf("cannot find %s in %s; workspace.ref must name a branch, tag or commit there (%w)", ref, s.remote.url, err)
	}
	return s.lookUp(ctx, "FETCH_HEAD")
}

// fetchCommit makes sure that docket's repository has the recorded commit.
func (s *session) fetchCommit(ctx context.Context) error {
	has := func() bool {
		_, err := s.lookUp(ctx, s.Commit)
		return err == nil
	}
	if isDir(s.repo) && has() {
		return nil
	}
	if err := s.mirror(ctx); err != nil || has() {
		return err
	}
	if err := s.fetch(ctx, s.Commit); err != nil {
		return fmt.Errorf("%s no longer has the run's commit %.12s; restore the branch %s, or start a new run (%w)", s.remote.url, s.Commit, s.Branch, err)
	}
	return nil
}

// mirror brings every branch and tag into docket's repository, and creates that if need be.
func (s *session) mirror(ctx context.Context) error {
	if !isDir(s.repo) {
		s.commit = "" // the index is gone with it
	}
	if err := s.create(ctx, s.repo); err != nil {
		return err
	}
	if err := s.fetch(ctx, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"); err != nil {
		return fmt.Errorf("cannot read %s; check workspace.repo and workspace.secret (%w)", s.remote.url, err)
	}
	return s.followHead(ctx)
}

// followHead makes the remote's default branch that of docket's repository, and so the
// origin/HEAD of steps.
func (s *session) followHead(ctx context.Context) error {
	listing, err := s.online(ctx, "ls-remote", "--symref", "--", s.remote.url, "HEAD")
	if m := defaultBranch.FindStringSubmatch(listing); m != nil {
		_, err = s.inRepo(ctx, "symbolic-ref", "HEAD", m[1])
	}
	return err
}

var defaultBranch = lazy.Regexp(`(?m)^ref: (refs/heads/\S+)\tHEAD$`)

func (s *session) fetch(ctx context.Context, refs ...string) error {
	_, err := s.online(ctx, append([]string{"fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", s.remote.url}, refs...)...)
	return err
}

func (s *session) lookUp(ctx context.Context, name string) (commit string, err error) {
	return s.inRepo(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
}
