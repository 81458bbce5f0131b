package workspace

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"docket/playbooks/run"
)

// Resolve returns the commit that the workspace's Ref names on the remote.
func (c *Checkout) Resolve(ctx context.Context, p Place, w run.Workspace) (commit string, err error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return "", err
	}
	defer s.close()
	if err := s.mirror(ctx); err != nil {
		return "", err
	}
	if w.Ref != "" && w.Ref != "HEAD" {
		if commit, err := s.lookUp(ctx, w.Ref); err == nil {
			return commit, nil
		}
	}
	ref := cmp.Or(w.Ref, "HEAD") // neither that nor the likes of refs/pull/1/head are mirrored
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

var defaultBranch = regexp.MustCompile(`(?m)^ref: (refs/heads/\S+)\tHEAD$`)

func (s *session) fetch(ctx context.Context, refs ...string) error {
	_, err := s.online(ctx, append([]string{"fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", s.remote.url}, refs...)...)
	return err
}

func (s *session) lookUp(ctx context.Context, name string) (commit string, err error) {
	return s.inRepo(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
}
