package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/run"
)

const maxListing = 64 << 20 // of what git prints: enough for half a million files

// DefaultCommitter makes the commits, unless config names another.
var DefaultCommitter = run.Committer{Name: "docket", Email: "docket@localhost"}

func (s *session) committer() run.Committer { return cmp.Or(s.Committer, DefaultCommitter) }

var errTooMuch = errors.New("the workspace has too many files; list what is generated in .gitignore")

// inherited are the variables that tell git how this machine reaches a remote.
var inherited = []string{
	"PATH", "SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND",
	"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTPS_PROXY", "https_proxy", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
}

// git runs git with no config but its repository's, and returns what it printed.
func (s *session) git(ctx context.Context, env []string, stdin []byte, args ...string) (string, error) {
	out, err := s.binary(ctx, env, stdin, args...)
	return string(bytes.TrimSuffix(out, []byte("\n"))), err
}

// binary is git for output that is not text.
func (s *session) binary(ctx context.Context, env []string, stdin []byte, args ...string) ([]byte, error) {
	who := s.committer()
	p := proc.Program{
		Argv: slices.Concat([]string{
			"git", "-c", "core.hooksPath=/dev/null",
			"-c", "gc.auto=0", "-c", "maintenance.auto=false", // housekeeping in the background would only be killed
			"-c", "init.defaultBranch=docket-none", // a remote's master must not pass for its default
		}, args),
		Dir: s.Dir,
		Env: append([]string{
			"HOME=" + s.Dir, "TMPDIR=" + s.Dir, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
			"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file",
			"GIT_COMMITTER_NAME=" + who.Name, "GIT_COMMITTER_EMAIL=" + who.Email,
		}, env...),
		Sandbox: s.Sandbox,
	}
	p.Sandbox.Writable = []string{s.Dir}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			p.Env = append(p.Env, name+"="+value)
		}
	}
	out, log := &proc.Output{Limit: maxListing}, new(proc.Output)
	err := proc.Run(ctx, p, proc.Streams{Stdin: stdin, Stdout: out.Streams(nil).Stdout, Stderr: log.Streams(nil).Stderr})
	if _, ok := errors.AsType[*proc.ExitError](err); ok {
		stdout, _ := out.Stdout()
		return nil, &GitError{Command: args[0], Log: log.Log(), stdout: string(stdout)}
	}
	if err != nil {
		// A git that was killed leaves lock files, so its repository is not used again.
		s.commit = ""
		_ = os.RemoveAll(s.repo)
		return nil, err
	}
	stdout, fits := out.Stdout()
	if !fits {
		return nil, errTooMuch
	}
	return stdout, nil
}

func (s *session) inRepo(ctx context.Context, args ...string) (string, error) {
	return s.git(ctx, []string{"GIT_DIR=" + s.repo}, nil, args...)
}

func (s *session) inTree(ctx context.Context, args ...string) (string, error) {
	return s.git(ctx, s.treeEnv(s.repo), nil, args...)
}

func (s *session) treeEnv(repo string) []string {
	return []string{"GIT_DIR=" + repo, "GIT_WORK_TREE=" + s.tree}
}

// create makes a bare repository, unless it is there.
func (s *session) create(ctx context.Context, repo string) error {
	_, err := s.git(ctx, nil, nil, "init", "--quiet", "--bare", "--template=", repo)
	return err
}

// online is the only way of running git that has the token, and it sees no work tree.
func (s *session) online(ctx context.Context, args ...string) (string, error) {
	return s.git(ctx, append([]string{"GIT_DIR=" + s.repo}, s.remote.credentials...), nil, args...)
}

// GitError is a failure of git itself.
type GitError struct {
	Command string
	Log     string // its stderr
	stdout  string
}

// Error quotes the line of the log that names the cause.
func (e *GitError) Error() string {
	// When ssh fails, git adds only that it could not read.
	said, _, viaSSH := strings.Cut(e.Log, "fatal: Could not read from remote repository")
	said = strings.TrimSpace(said)
	if viaSSH && said != "" {
		return "git " + e.Command + ": " + strings.TrimPrefix(said[strings.LastIndexByte(said, '\n')+1:], "fatal: ")
	}
	for line := range strings.Lines(e.Log) {
		for _, mark := range []string{"fatal: ", "error: ", " ! "} {
			if cause, ok := strings.CutPrefix(line, mark); ok {
				return "git " + e.Command + ": " + text.OneLine(cause)
			}
		}
	}
	return "git " + e.Command + " failed"
}

// remote is where a workspace's repository is.
type remote struct {
	url         string
	credentials []string // environment variables
}

func parseRemote(repo, token string) (remote, error) {
	u, err := url.Parse(repo)
	web := strings.HasPrefix(repo, "https://") || strings.HasPrefix(repo, "http://")
	switch {
	case repo == "" || repo[0] == '-' || web && err != nil:
		return remote{}, errors.New("workspace.repo must be the address or path of a git repository")
	case !web && strings.Contains(repo, ":"):
		return remote{url: repo}, nil
	case !web:
		path, err := filepath.Abs(repo)
		return remote{url: path}, err
	}
	if _, ok := u.User.Password(); ok {
		return remote{}, errors.New("workspace.repo holds a password, which steps would see; take it out, and name it in workspace.secret")
	}
	if token == "" {
		return remote{url: repo}, nil
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); u.Scheme == "http" && !ip.IsLoopback() && u.Hostname() != "localhost" {
		return remote{}, errors.New("http:// would send the workspace's secret unencrypted; use https:// in workspace.repo")
	}
	if token = strings.TrimSpace(token); strings.ContainsAny(token, "\r\n\x00") {
		return remote{}, errors.New("workspace.secret has several lines; for an https:// repository it must be an access token")
	}
	// Git asks this helper only about the one host, so a redirect gets nothing.
	return remote{repo, []string{
		"GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=credential." + u.Scheme + "://" + u.Host + ".helper",
		`GIT_CONFIG_VALUE_0=!f() { printf 'username=%s\npassword=%s\n' "$DOCKET_GIT_USER" "$DOCKET_GIT_TOKEN"; }; f`,
		"DOCKET_GIT_USER=" + cmp.Or(u.User.Username(), "x-access-token"),
		"DOCKET_GIT_TOKEN=" + token,
	}}, nil
}

// badName matches what git forbids in a ref, and what it would read as an option
// or as part of a refspec.
var badName = lazy.Regexp(`^[-+/.]|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$|^@$`)

// checkNames keeps names that come from a ticket from being anything but names.
func checkNames(w run.Workspace) error {
	const fix = "use letters, digits, -, _ and /, starting with a letter or digit"
	if badName.MatchString(w.Ref) {
		return fmt.Errorf("workspace.ref %.80q cannot name a branch, tag or commit; %s", w.Ref, fix)
	}
	if w.Branch == "" || w.Branch == "HEAD" || badName.MatchString(w.Branch) {
		return fmt.Errorf("workspace.branch %.80q cannot name a branch; %s", w.Branch, fix)
	}
	return nil
}
