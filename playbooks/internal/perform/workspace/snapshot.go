package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"docket/internal/lazy"
	"docket/playbooks/run"
)

// Snapshot is the files of a checkout, on their way between two machines. It is
// git's own format, so modes, links and .gitignore mean the same on both.
type Snapshot struct {
	Tree string `json:"tree"`
	Pack []byte `json:"pack"` // the objects of Tree that the other side lacks
}

// Export returns the files that the script which last entered the checkout sees
// or has left. With whole, the snapshot also holds the recorded commit, without
// its history, and so is enough for [Checkout.Seed].
func (c *Checkout) Export(ctx context.Context, p Place, w run.Workspace, whole bool) (snap Snapshot, err error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return snap, err
	}
	defer s.close()
	if err := s.ready(ctx); err != nil {
		return snap, err
	}
	base, err := s.inRepo(ctx, "rev-parse", "--verify", w.Commit+"^{tree}")
	if snap.Tree = base; err == nil && s.continues() {
		if _, err = s.stage(ctx); err == nil {
			snap.Tree, err = s.inTree(ctx, "write-tree")
		}
	}
	if err != nil {
		return snap, err
	}
	revs := fmt.Sprintf("%s\n^%s\n", snap.Tree, base)
	if whole {
		revs = fmt.Sprintf("--shallow %s\n%[1]s\n%s\n", w.Commit, snap.Tree)
	}
	snap.Pack, err = s.binary(ctx, []string{"GIT_DIR=" + s.repo}, []byte(revs), "pack-objects", "--quiet", "--revs", "--stdout")
	if errors.Is(err, errTooMuch) {
		err = fmt.Errorf("the workspace's files are over %d MiB, too much to send to another machine", maxListing>>20)
	}
	return snap, err
}

// Seed makes a checkout from a whole snapshot, and so needs no remote. Its files
// count as the changes of the script that w.After names.
func (c *Checkout) Seed(ctx context.Context, p Place, w run.Workspace, snap Snapshot) error {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.create(ctx, s.repo); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.repo, "shallow"), []byte(w.Commit+"\n"), 0o600); err != nil {
		return err
	}
	if _, err := s.git(ctx, []string{"GIT_DIR=" + s.repo}, snap.Pack, "index-pack", "--stdin"); err != nil {
		return err
	}
	if _, err := s.inRepo(ctx, "update-ref", "refs/heads/"+w.Branch, w.Commit); err != nil {
		return err
	}
	return s.become(ctx, snap.Tree)
}

// Import makes a snapshot's files the changes of the script that w.After names. It
// needs nothing of an earlier checkout, so it also works after a crash.
func (c *Checkout) Import(ctx context.Context, p Place, w run.Workspace, snap Snapshot) error {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.fetchCommit(ctx); err != nil {
		return err
	}
	// A step made this pack, so git checks every object in it.
	if _, err := s.git(ctx, []string{"GIT_DIR=" + s.repo}, snap.Pack, "index-pack", "--stdin", "--strict"); err != nil {
		return err
	}
	return s.become(ctx, snap.Tree)
}

var objectID = lazy.Regexp(`^[0-9a-f]{40,64}$`)

// become checks the recorded commit out anew, and then changes its files to those of tree.
func (s *session) become(ctx context.Context, tree string) error {
	if !objectID.MatchString(tree) {
		return errors.New("the snapshot of the workspace names no tree")
	}
	writer := s.After
	s.commit, s.After = "", ""
	if err := s.ready(ctx); err != nil {
		return err
	}
	s.writer = writer
	delete(s.readers, writer)
	_, err := s.inTree(ctx, "read-tree", "--reset", "-u", tree)
	if err != nil {
		s.commit = ""
	}
	return err
}
