// Package workspace keeps the git checkout of a run.
//
// The remote and the run's recorded commit are the only state. A checkout is made
// anew whenever it is missing, at another commit, or holds changes that nobody
// pushed. Uncommitted changes last only from a script to the effects that name it
// in [run.Workspace.After].
//
// Others may push to the run's branch too. [Checkout.Follow] takes up their commits before a
// step, and [Checkout.Push] puts a step's changes on top of those that came while it ran.
//
// There are two repositories. Steps get an ordinary .git in the checkout, which
// is theirs to spoil: docket never runs git on one that a step has seen. Its own
// lies beside the checkout, and takes from there nothing but the files that a step
// has touched, and which ignored ones it has added or dropped.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"docket/playbooks/internal/perform/sandbox"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/run"
)

// ErrLost means that the uncommitted changes which an effect needs are gone.
var ErrLost = errors.New("the step's changes in the workspace were lost before they were pushed")

// Checkout remembers what is in one run's checkout.
type Checkout struct {
	turn chan struct{} // holds a value during an operation

	commit  string          // what the checkout was made from; empty if that is in doubt
	writer  string          // the key of the script that may have changed it since
	readers map[string]bool // the keys of read-only scripts, which leave nothing to lose
}

// New returns a Checkout that has nothing on disk yet.
func New() *Checkout {
	return &Checkout{turn: make(chan struct{}, 1), readers: map[string]bool{}}
}

// Place says where a checkout lives.
type Place struct {
	Dir     string         // a folder for nothing else, which need not exist
	Sandbox sandbox.Policy // for docket's own git, which needs no more rights than a step

	Committer run.Committer // zero means [DefaultCommitter]
}

// A session is one operation on a Checkout.
type session struct {
	*Checkout
	Place
	run.Workspace
	remote     remote
	repo, tree string
	watch      string // the repository of [session.note]
}

// open waits for the checkout to be free. The session must be closed.
func (c *Checkout) open(ctx context.Context, p Place, w run.Workspace) (*session, error) {
	remote, err := parseRemote(w.Repo, w.Token)
	if err != nil {
		return nil, err
	}
	if err := checkNames(w); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return nil, err
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	in := func(name string) string { return filepath.Join(p.Dir, name) }
	return &session{c, p, w, remote, in("repo.git"), in("tree"), in("watch.git")}, nil
}

func (s *session) close() { <-s.turn }

// Enter readies the checkout for the script with the given key, and returns its folder.
func (c *Checkout) Enter(ctx context.Context, p Place, w run.Workspace, key string, readOnly bool) (dir string, err error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return "", err
	}
	defer s.close()
	if err := s.ready(ctx); err != nil {
		return "", err
	}
	switch {
	case s.continues():
	case readOnly:
		c.readers[key] = true
	case w.After != "": // a check of a read-only script
		c.writer = w.After
	default:
		c.writer = key
		delete(c.readers, key) // its probe had the same key
	}
	return s.tree, nil
}

// continues reports whether the effect builds on changes that a script made.
func (s *session) continues() bool { return s.After != "" && !s.readers[s.After] }

// intact reports whether the checkout is at the recorded commit, with nothing but
// the given script's changes.
func (s *session) intact(writer string) bool {
	return s.commit == s.Commit && s.writer == writer && isDir(s.tree) && isDir(s.repo) && isDir(s.watch)
}

// ready brings the checkout to the state that the effect needs.
func (s *session) ready(ctx context.Context) error {
	switch {
	case s.Commit == "":
		return errors.New("the workspace has not been checked out")
	case s.continues() && !s.intact(s.After):
		return ErrLost
	case s.continues() || s.intact(""):
		return nil
	}
	s.commit, s.writer = "", ""
	if err := s.fetchCommit(ctx); err != nil {
		return err
	}
	if err := errors.Join(scratch.Remove(s.tree), os.RemoveAll(filepath.Join(s.repo, "index")), os.Mkdir(s.tree, 0o755)); err != nil {
		return err
	}
	if _, err := s.inTree(ctx, "read-tree", "--reset", "-u", s.Commit); err != nil {
		return err
	}
	return s.settle(ctx, s.Commit)
}

// settle declares the files in the checkout to be those of commit, and gives
// steps a new .git that says so. It copies the objects, since a step could write
// through a link.
func (s *session) settle(ctx context.Context, commit string) error {
	s.commit, s.writer = "", ""
	staging := filepath.Join(s.Dir, "staging")
	theirs, branch := filepath.Join(staging, ".git"), "refs/heads/"+s.Branch
	if err := errors.Join(scratch.Remove(staging), scratch.Remove(filepath.Join(s.tree, ".git"))); err != nil {
		return err
	}
	if err := s.note(ctx); err != nil {
		return err
	}
	if _, err := s.git(ctx, nil, nil, "clone", "--quiet", "--no-checkout", "--no-hardlinks", s.repo, staging); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"config", "remote.origin.url", s.remote.url},
		{"symbolic-ref", "HEAD", branch},
		{"reset", "--quiet", commit, "--"},
	} {
		if _, err := s.git(ctx, s.treeEnv(theirs), nil, args...); err != nil {
			return err
		}
	}
	if err := os.Rename(theirs, filepath.Join(s.tree, ".git")); err != nil {
		return fmt.Errorf("cannot finish the checkout: %w", err)
	}
	s.commit = commit
	return nil
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
