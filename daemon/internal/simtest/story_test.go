package simtest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v4"

	"docket/clickup/clickupsim"
	"docket/daemon/internal/simtest"
)

// TestStories plays the files in testdata/stories, whose README has their words.
// ClickUp is at its unfriendliest, and the checker reads along.
func TestStories(t *testing.T) {
	files, err := filepath.Glob("testdata/stories/*/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal("no stories:", err)
	}
	for i, file := range files {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(filepath.Base(filepath.Dir(file))+"/"+strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			tell(t, file)
		})
	}
}

// story is one file being played.
type story struct {
	*simtest.World

	file     string
	line     int
	vars     map[string]string
	made     string // the id of what the last line made or found
	said     string // the last thing that a person typed
	ago      time.Duration
	marked   int
	asked    int // the requests before the mark
	switches clickupsim.Switches
	faults   clickupsim.Faults
	hosts    map[string]*simtest.Daemon // the last that was started on each
	page     page
}

// verb is what the first word of a line does with the others.
type verb struct {
	args int // at least
	do   func(s *story, args []string)
}

// vocabulary returns every verb but the deeds of people.
func vocabulary() map[string]verb {
	all := map[string]verb{}
	for _, verbs := range []map[string]verb{worldVerbs, nameVerbs, checkVerbs, chainVerbs, historyVerbs, pageVerbs} {
		maps.Copy(all, verbs)
	}
	return all
}

// tell plays a file, after a first line if there is one.
func tell(t *testing.T, file string, first ...string) *story {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	s := &story{file: file, switches: clickupsim.Unfriendliest(), hosts: map[string]*simtest.Daemon{}}
	setup := simtest.Setup{Sim: clickupsim.Options{Switches: s.switches}, Verbose: *showReads}
	for _, f := range archive.Files {
		name := strings.TrimSuffix(f.Name, ".yaml")
		setup.Playbooks = append(setup.Playbooks, fmt.Sprintf("apiVersion: docket/v1\nkind: Playbook\nname: %s\nversion: 1.0.0\n%s", name, f.Data))
	}
	simtest.Run(t, setup, func(w *simtest.World) {
		s.World, s.vars = w, map[string]string{
			"LIST": w.List, "OTHER": w.Other, "OUTSIDE": w.Outside, "SECRET": simtest.Secret, "NOISE": strings.ReplaceAll(noise(rand.New(rand.NewPCG(1, 1)), 12_000), "\n", ""),
		}
		if first != nil {
			s.play(first)
		}
		for line := range strings.Lines(string(archive.Comment)) {
			if s.line++; strings.TrimSpace(line) != "" && line[0] != '#' {
				s.Remark("%d: %s", s.line, strings.TrimSpace(line))
				s.play(s.split(line))
			}
		}
	})
	return s
}

func (s *story) play(words []string) {
	if len(words) > 2 && words[1] == "=" {
		s.play(words[2:])
		s.vars[words[0]] = s.made
		return
	}
	if words[0] == "repeat" && len(words) > 2 {
		for range s.number(words[1]) {
			s.play(words[2:])
		}
		return
	}
	v, known := vocabulary()[words[0]]
	if who, ok := s.person(words[0]); ok && len(words) > 1 {
		words = words[1:]
		v, known = deeds(who)[words[0]]
	}
	if !known || len(words) <= v.args {
		s.fatalf("there is no %q that takes %d arguments", words[0], len(words)-1)
	}
	v.do(s, words[1:])
}

var word = regexp.MustCompile(`(?:'[^']*'|[^\s'])+`)

// split returns the words of a line, with quotes taken off and variables filled in.
func (s *story) split(line string) []string {
	words := word.FindAllString(line, -1)
	for i, w := range words {
		words[i] = os.Expand(strings.NewReplacer("'", "", `\n`, "\n").Replace(w), func(name string) string {
			value, ok := s.vars[name]
			if !ok && name == "HOME" {
				value = s.Home()
			}
			if value == "" {
				s.fatalf("$%s is not set", name)
			}
			return value
		})
	}
	return words
}

func (s *story) fatalf(format string, args ...any) {
	s.T.Fatalf("%s:%d: %s", s.file, s.line, fmt.Sprintf(format, args...))
}

func (s *story) must(err error) {
	if err != nil {
		s.fatalf("%v", err)
	}
}

func (s *story) number(text string) int {
	n, err := strconv.Atoi(text)
	s.must(err)
	return n
}

func (s *story) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	s.must(err)
	return d
}

// set carries out assignments such as ClickUp.Poll=30s on the fields of a struct.
func (s *story) set(field reflect.Value, assignments []string) {
	for _, a := range assignments {
		path, value, _ := strings.Cut(a, "=")
		f := field.Elem()
		for name := range strings.SplitSeq(path, ".") {
			if f = f.FieldByName(name); !f.IsValid() {
				s.fatalf("%s has no field %s", field.Type(), path)
			}
		}
		if f.Kind() == reflect.String {
			f.SetString(value)
		} else {
			s.must(yaml.Unmarshal([]byte(value), f.Addr().Interface()))
		}
	}
}

// arg returns an optional argument.
func arg(args []string, i int, otherwise string) string {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}
