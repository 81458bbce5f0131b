package workspace

import (
	"context"
	"errors"
	"fmt"

	"docket/playbooks/run"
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

// Diff returns the changes of the script that w.After names, as git apply takes them.
func (c *Checkout) Diff(ctx context.Context, p Place, w run.Workspace) ([]byte, error) {
	s, err := c.open(ctx, p, w)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if !s.continues() {
		return nil, nil
	}
	if !s.intact(s.After) {
		return nil, ErrLost
	}
	if _, err := s.stage(ctx); err != nil {
		return nil, err
	}
	diff, err := s.binary(ctx, s.treeEnv(s.repo), nil, "diff-index", "--cached", "--binary", "--find-renames", s.Commit, "--")
	if errors.Is(err, errTooMuch) {
		err = fmt.Errorf("it is over %d MiB; list what is generated in .gitignore", maxListing>>20)
	}
	return diff, err
}
