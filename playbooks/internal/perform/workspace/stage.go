package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// asTheyAre turns off every attribute by which git changes a file on its way in.
const asTheyAre = "* -text -ident !filter !working-tree-encoding\n"

// note records the bytes of the checkout's files, so that stage can tell which of them
// a step has touched.
//
// Git alone cannot. Where a repository's attributes disagree with what it has stored, as
// with a CRLF file under "text", git takes a file that nobody has touched for changed. So
// docket's index is told to leave every file alone, and a second one, which no attribute
// reaches, watches them.
func (s *session) note(ctx context.Context) error {
	files, _, err := s.indexed(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(s.watch), os.MkdirAll(filepath.Join(s.watch, "info"), 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.watch, "info", "attributes"), []byte(asTheyAre), 0o600); err != nil {
		return err
	}
	if err := s.create(ctx, s.watch); err != nil {
		return err
	}
	if err := s.updateIndex(ctx, s.watch, files, "--add", "--remove", "--info-only"); err != nil {
		return err
	}
	return s.updateIndex(ctx, s.repo, files, "--assume-unchanged")
}

// stage puts what steps have changed into docket's index, and returns the paths.
func (s *session) stage(ctx context.Context) ([]string, error) {
	added, err := s.list(ctx, s.repo, "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	for _, path := range added {
		if strings.HasSuffix(path, "/") {
			return nil, fmt.Errorf("%s is a git repository of its own, whose files would not be pushed; "+
				"remove its .git, or list it in .gitignore", path)
		}
	}
	tree, err := os.OpenRoot(s.tree) // it is read with docket's rights, so no link may lead out
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	if err := s.add(ctx); err != nil {
		return nil, err
	}
	if err := s.followOverrides(ctx, tree); err != nil {
		return nil, err
	}
	changes, err := s.changes(ctx)
	if err != nil {
		return nil, err
	}
	return s.checkFilters(ctx, tree, changes)
}

// add is "git add --all" for the files that were touched or are new. It does not look into
// submodules, where it would run git under a config that a step wrote, and notes only their commits.
func (s *session) add(ctx context.Context) error {
	files, submodules, err := s.indexed(ctx)
	if err != nil {
		return err
	}
	touched, err := s.list(ctx, s.watch, "--modified")
	if err != nil {
		return err
	}
	touched, _ = partition(touched, files)
	if err := s.updateIndex(ctx, s.repo, touched, "--no-assume-unchanged"); err != nil {
		return err
	}
	add := []string{"add", "--all", "--", "."}
	for _, path := range submodules {
		add = append(add, ":(exclude,literal)"+path)
	}
	if _, err := s.inTree(ctx, add...); err != nil {
		return err
	}
	return s.updateIndex(ctx, s.repo, submodules, "--remove")
}

// followOverrides does for ignored files what a step did with "git add --force" and
// "git rm --cached". Of the step's .git it reads only the names in the index.
func (s *session) followOverrides(ctx context.Context, tree *os.Root) error {
	info, _ := tree.Lstat(".git/index")
	if info == nil || !info.Mode().IsRegular() {
		return nil
	}
	ignored := []string{"--cached", "--ignored", "--exclude-standard"}
	env := append(s.treeEnv(s.repo), "GIT_INDEX_FILE="+filepath.Join(s.tree, ".git", "index"))
	listing, err := s.git(ctx, env, nil, append([]string{"ls-files", "-z"}, ignored...)...)
	if _, spoilt := errors.AsType[*GitError](err); spoilt {
		return nil
	} else if err != nil {
		return err
	}
	before, err := s.list(ctx, s.watch, ignored...)
	if err != nil {
		return err
	}
	_, forced := partition(split(listing), before)
	_, dropped := partition(before, split(listing))
	forced = slices.DeleteFunc(forced, func(path string) bool {
		info, err := tree.Lstat(path)
		return err != nil || info.IsDir()
	})
	if err := s.updateIndex(ctx, s.repo, forced, "--add"); err != nil {
		return err
	}
	return s.updateIndex(ctx, s.repo, dropped, "--force-remove")
}

// change is a path at which docket's index differs from the recorded commit.
type change struct {
	path             string
	oldMode, newMode string
	oldBlob, newBlob string
}

func (s *session) changes(ctx context.Context) (changes []change, _ error) {
	listing, err := s.inTree(ctx, "diff-index", "--cached", "-z", "--no-renames", s.Commit, "--")
	for pair := range slices.Chunk(split(listing), 2) { // ":mode mode blob blob status", and the path
		f := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		changes = append(changes, change{pair[1], f[0], f[1], f[2], f[3]})
	}
	return changes, err
}

// indexed returns the paths in docket's index.
func (s *session) indexed(ctx context.Context) (files, submodules []string, _ error) {
	entries, err := s.list(ctx, s.repo, "--stage")
	for _, entry := range entries {
		meta, path, _ := strings.Cut(entry, "\t")
		if strings.HasPrefix(meta, "160000 ") {
			submodules = append(submodules, path)
		} else {
			files = append(files, path)
		}
	}
	return files, submodules, err
}

func (s *session) list(ctx context.Context, repo string, flags ...string) ([]string, error) {
	listing, err := s.git(ctx, s.treeEnv(repo), nil, append([]string{"ls-files", "-z"}, flags...)...)
	return split(listing), err
}

func (s *session) updateIndex(ctx context.Context, repo string, paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index", "-z"}, flags)
	if !slices.Contains(flags, "--index-info") { // which reads stdin itself
		args = append(args, "--stdin")
	}
	_, err := s.git(ctx, s.treeEnv(repo), join(paths), args...)
	return err
}

// partition sorts paths into those that are among others, and those that are not.
func partition(paths, others []string) (among, rest []string) {
	others = slices.Sorted(slices.Values(others))
	for _, path := range paths {
		if _, found := slices.BinarySearch(others, path); found {
			among = append(among, path)
		} else {
			rest = append(rest, path)
		}
	}
	return among, rest
}

func join(paths []string) []byte { return []byte(strings.Join(paths, "\x00") + "\x00") }

func split(paths string) []string {
	return strings.FieldsFunc(paths, func(r rune) bool { return r == 0 })
}
