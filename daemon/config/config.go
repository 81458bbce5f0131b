// Package config reads docket.yaml.
//
// Any value may refer to the environment as ${NAME}, or to a file as
// ${file:PATH}. A .env beside docket.yaml supplies the variables that the
// environment lacks; it never enters the environment, so no child inherits it.
//
// One pass reports every fault, each with its position and its fix. No message
// shows a value that may be secret.
//
// The .env is read here, because joho/godotenv 1.5.1 alters secrets without a word:
// it reads pa$SWORD as pa, "C:\temp" as C:temp and "say \"hi\"" as say "hi\. It also
// refuses a quoted value that ends in a backslash, and quotes the rest of the file
// in its errors.
package config

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap/zapcore"

	"docket/playbooks"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Config is docket.yaml with its references resolved and its defaults applied.
type Config struct {
	Path    string // of the file, as it was given
	ClickUp ClickUp
	Teams   *Teams // nil if it is not used

	Kubernetes *Kubernetes // nil if it is not used

	Key          string   // signs and encrypts records
	PreviousKeys []string // still verify older records
	Playbooks    string   // the folder, resolved beside the file
	Groups       map[string][]string
	Secrets      map[string]string

	Services         run.Services // providers and servers
	MaxTokensPerDay  int
	MaxCostUsdPerDay float64

	CommandPrefixes []string // "" allows bare words
	IgnoreWords     []string // of other bots, in lower case; one with a prefix counts only with that
	CommandMaxAge   time.Duration
	Drain           time.Duration
	MaxRunsPerHour  int // on one ticket
	Chain           Chain
	MaxSteps        int            // at the same time
	MaxFileBytes    int64          // of one step's files
	Timezone        *time.Location // for times on cards
	Listen          string         // the address of /metrics and the probes; empty means none
	LogLevel        zapcore.Level

	Publish  Publish
	Accepted strict.Accepted // the warnings that docket validate leaves out

	sources []string // the absolute paths of the files that values may come from
	stamps  stamps   // of those that were read
}

// ClickUp says which tickets to watch, and how.
type ClickUp struct {
	Token     string
	URL       string // without /api/v2 or a final slash
	Workspace string
	Home      string // the home ticket's id; empty means find or create it

	Lists, Folders, Spaces []string

	Poll         time.Duration
	Settle       time.Duration // how long reads may lag
	Overlap      time.Duration // how far back a walk looks
	Lease        time.Duration
	CommentLimit int // in characters
	State        State
}

// Publish says what a playbook's version must show before it is published.
type Publish struct {
	TestsRequired bool          // a version whose cases fail is not published
	Timeout       time.Duration // for all the cases of one version; 0 is the default
}

// State is where in a comment its record stands.
type State string

// A record is a line of text, or the target of a short link.
const (
	StateText State = "text"
	StateLink State = "link"
)

// Default returns the value of every key that a file may leave out.
func Default() Config {
	return Config{
		ClickUp: ClickUp{
			URL:          "https://api.clickup.com",
			Poll:         3 * time.Second,
			Settle:       25 * time.Second,
			Overlap:      10 * time.Minute,
			Lease:        150 * time.Second,
			CommentLimit: 8000,
			State:        StateText,
		},
		Playbooks:        "playbooks",
		CommandPrefixes:  []string{"!", "/"},
		CommandMaxAge:    24 * time.Hour,
		Drain:            10 * time.Minute,
		MaxRunsPerHour:   20,
		Chain:            Chain{MaxDepth: 8, MaxRuns: 250, MaxTickets: 30},
		MaxTokensPerDay:  20_000_000,
		MaxCostUsdPerDay: 50,
		MaxSteps:         32,
		MaxFileBytes:     run.MaxFileBytes,
		Timezone:         time.UTC,
		LogLevel:         zapcore.InfoLevel,
	}
}

// Load reads the file at path. Its error is a [strict.Faults].
func Load(path string) (*Config, error) { return usable(newLoader(path, false).read(path)) }

func usable(c *Config, faults strict.Faults) (*Config, error) {
	if faults.Failed() {
		return nil, slices.DeleteFunc(faults, func(f strict.Fault) bool { return f.Warning })
	}
	return c, nil
}

// Peek is [Load] for a machine without the secrets: a reference that cannot be
// resolved is only a warning, and leaves its value empty or at its default. The
// Config holds all that could be read, and is nil if the file is not YAML.
func Peek(path string) (*Config, strict.Faults) { return newLoader(path, true).read(path) }

// Hidden returns the files that no step may read. Some may not exist.
func (c *Config) Hidden() []string { return slices.Clone(c.sources) }

// Sensitive returns every value that must not be shown.
func (c *Config) Sensitive() []string {
	all := slices.Concat([]string{c.ClickUp.Token, c.Key}, c.PreviousKeys, slices.Sorted(maps.Values(c.Secrets)), credentials(c.Services))
	return slices.DeleteFunc(all, func(s string) bool { return s == "" })
}

// A loader holds the state of reading one file.
type loader struct {
	strict.Decoder
	root       *strict.Node // nil until the file is parsed
	dir        string
	lenient    bool
	dotenv     map[string]string
	sources    []string
	stamps     stamps
	unresolved map[strict.Pos]bool // values that are unknown, and so cannot be judged
}

func newLoader(path string, lenient bool) *loader {
	l := &loader{dir: filepath.Dir(path), lenient: lenient, stamps: stamps{}, unresolved: map[strict.Pos]bool{}}
	l.Expand = l.expand
	return l
}

func (l *loader) read(path string) (*Config, strict.Faults) {
	data, err := l.source(path)
	if errors.Is(err, fs.ErrNotExist) {
		l.Faults.Errorf(strict.Pos{File: path}, "there is no such file; create one with docket init, or name another with --config")
		return nil, l.Faults
	} else if err != nil {
		l.Faults.Errorf(strict.Pos{File: path}, "the file cannot be read (%v); --config must name a file that this user may read", err)
		return nil, l.Faults
	}
	root, faults := strict.Parse(path, data)
	l.root, l.Faults = root, faults
	if root == nil {
		return nil, discreet(l.Faults)
	}
	l.readDotenv()

	var f file
	l.Decode(root, &f)
	c := l.config(root, &f)
	c.Path, c.sources, c.stamps = path, l.sources, l.stamps
	return &c, discreet(l.Faults).Sorted()
}

// source reads a file that values come from, and notes it as one to hide. The
// error does not repeat the path.
func (l *loader) source(path string) ([]byte, error) {
	l.hide(path)
	l.stamps[path] = stamp(path)
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, strict.MaxSize+1)) // one more lets strict see that it is too large
	return data, errors.Unwrap(err)
}

func (l *loader) hide(path string) {
	if abs, err := filepath.Abs(path); err == nil && !slices.Contains(l.sources, abs) {
		l.sources = append(l.sources, abs)
	}
}

// beside resolves a path that the file gives.
func (l *loader) beside(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

// Names returns the groups, secrets and services that playbooks may name.
func (c *Config) Names() *playbooks.Names {
	return &playbooks.Names{Groups: slices.Sorted(maps.Keys(c.Groups)), Secrets: slices.Sorted(maps.Keys(c.Secrets)), Services: c.Services, Teams: c.Teams.offer()}
}
