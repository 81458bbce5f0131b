package perform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/internal/perform/scratch"
	"docket/playbooks/internal/plain"
	"docket/playbooks/run"
)

// room is the folders of one try of one script.
type room struct {
	home, tmp string
	in, out   string // the files of other steps, and its own; empty for a server
	playbook  string
	gitConfig string // a file; empty for a server
}

func (l driver) Script(ctx context.Context, e run.Effect) run.Result {
	return l.inRoom(ctx, e, func(p proc.Program, _ room) run.Result {
		out := &proc.Output{Limit: run.MaxOutput, Whole: e.Print}
		err := proc.Run(ctx, p, out.Streams(e.Script.Stdin))
		out.Flush()
		return judge(e, out, err)
	})
}

// inRoom sets up the folders, variables and sandbox of e.Script for as long as f takes.
func (l *Local) inRoom(ctx context.Context, e run.Effect, f func(proc.Program, room) run.Result) run.Result {
	runDir, policy, err := l.confine(e.Run)
	if err != nil {
		return effects.Failure(err)
	}
	root, err := os.MkdirTemp(runDir, "")
	if err != nil {
		return effects.Failure(err)
	}
	in := root + ".in" // Outside the room, it can be read-only.
	defer func() { _, _ = scratch.Remove(root), scratch.Remove(in) }()

	r, err := furnish(root, e.Script.Folder)
	if err == nil {
		r.in, r.out, r.gitConfig = in, filepath.Join(root, "out"), filepath.Join(root, "gitconfig")
		err = errors.Join(os.WriteFile(r.gitConfig, gitConfig(l.means.Services.Committer), 0o600), layOutFiles(e, r))
	}
	if err != nil {
		return effects.Failure(fmt.Errorf("cannot lay out the step's files: %w", err))
	}
	p, err := program(e, r)
	if err != nil {
		return effects.Failure(err)
	}
	p.Sandbox = policy
	p.Sandbox.ReadOnly, p.Sandbox.Writable, p.Sandbox.Readable = e.Script.ReadOnly, []string{root}, []string{in}
	if e.Script.Workspace != nil {
		if err := l.moveIn(ctx, e, &p); err != nil {
			return workspaceFailure(err)
		}
	}
	allowSharedMemory(&p.Sandbox, p.Dir)
	result := f(p, r)
	if e.Yields {
		collect(r.out, &result)
	}
	return result
}

// furnish makes a script's folders in root. Pinned files are written anew for
// every script, so that none can change them for a later one.
func furnish(root string, f run.Folder) (room, error) {
	r := room{home: filepath.Join(root, "home"), tmp: filepath.Join(root, "tmp")}
	if err := errors.Join(os.Mkdir(r.home, 0o700), os.Mkdir(r.tmp, 0o700)); err != nil {
		return r, err
	}
	if _, err := os.Stat(f.Dir); err != nil && f.Optional {
		f.Dir = r.tmp
	}
	if len(f.Files) == 0 {
		var err error
		r.playbook, err = filepath.Abs(f.Dir)
		return r, err
	}
	r.playbook = filepath.Join(root, "playbook")
	for _, file := range f.Files {
		if err := layOut(r.playbook, file); err != nil {
			return r, err
		}
	}
	return r, nil
}

func layOut(dir string, f run.File) error {
	if !filepath.IsLocal(f.Path) {
		return fmt.Errorf("%s lies outside the playbook's folder", f.Path)
	}
	path := filepath.Join(dir, f.Path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	return os.WriteFile(path, f.Data, mode)
}

func program(e run.Effect, r room) (proc.Program, error) {
	// A step that sets its own PATH still needs the shell or the agent that runs it.
	p := proc.Program{Argv: e.Script.Argv, Dir: r.playbook, Path: ownPath()}
	if len(p.Argv) == 0 {
		return p, errors.New("the step names no program to run")
	}
	if i := slices.IndexFunc(p.Argv, hasNUL); i >= 0 {
		return p, fmt.Errorf("argument %d holds a NUL character, which no program can be given: pass the value on stdin", i)
	}
	env := environment(e, r)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return p, fmt.Errorf("%q cannot be the name of an environment variable", name)
		case hasNUL(env[name]):
			return p, fmt.Errorf("$%s holds a NUL character, which no program can be given: pass the value on stdin", name)
		}
		p.Env = append(p.Env, name+"="+env[name])
	}
	return p, nil
}

func hasNUL(s string) bool { return strings.ContainsRune(s, 0) }

func ownPath() string { return cmp.Or(os.Getenv("PATH"), "/usr/local/bin:/usr/bin:/bin") }

// environment takes nothing from docket's own but PATH, LANG and its user's name.
func environment(e run.Effect, r room) map[string]string {
	env := map[string]string{
		"PATH":   ownPath(),
		"LANG":   cmp.Or(os.Getenv("LANG"), "C.UTF-8"),
		"HOME":   r.home,
		"TMPDIR": r.tmp,

		"DOCKET_STEP_KEY":         e.Key,
		"DOCKET_STEP":             e.Step,
		"DOCKET_RUN_ID":           e.Run,
		"DOCKET_RUN_NUMBER":       strconv.Itoa(e.Number),
		"DOCKET_PLAYBOOK":         e.Playbook.Name,
		"DOCKET_PLAYBOOK_VERSION": e.Playbook.Version,
		"DOCKET_PLAYBOOK_DIR":     r.playbook,
	}
	if me, err := user.Current(); err == nil { // a container's user may have no name
		env["USER"] = me.Username
	}
	if r.gitConfig != "" {
		env["GIT_CONFIG_SYSTEM"], env["DOCKET_IN"], env["DOCKET_OUT"] = r.gitConfig, r.in, r.out
	}
	maps.Copy(env, e.Script.Env)
	return env
}

// judge turns the end of a script into its result.
func judge(e run.Effect, out *proc.Output, err error) run.Result {
	stdout, fits := out.Stdout()
	// A byte order mark is the one way in which a program can declare its encoding.
	stdout, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), stdout)
	result := run.Result{Output: []byte(plain.Printed(string(stdout))), Log: out.Log()}
	exit, _ := errors.AsType[*proc.ExitError](err)
	switch {
	case errors.Is(err, proc.ErrLost):
		result.Outcome, result.Error = run.Uncertain, err.Error()
	case e.Probe && exit != nil && exit.Code == 1:
		result.Outcome = run.NotDone
	case err != nil:
		result.Outcome, result.Error = run.Errored, err.Error()
	case !fits:
		result.Outcome = run.Errored
		result.Error = fmt.Sprintf("the script ran to its end, but its stdout is over the %d MiB that a step's output may have: "+
			"redirect what is only a log to stderr, with >&2", run.MaxOutput>>20)
	}
	return result
}
