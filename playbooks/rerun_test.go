package playbooks_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"docket/playbooks"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/statebus/card"
	"docket/statebus/command"
)

// TestReruns plays each conversation in testdata/reruns on the ticket in memory. A line is
//
//	WHO: TEXT                               a command; only ana is among the releasers
//	edit FILE OLD → NEW                     another version on offer
//	title TEXT, after DURATION              a change to the ticket; time that passes
//	fail STEP, crash STEP, print STEP TEXT  what that step does the next time
//
// and the indented lines below it are what has run, and then the answer or the card.
// A script fails if it or one of its variables says "bad", and otherwise prints them.
func TestReruns(t *testing.T) {
	files, _ := filepath.Glob("testdata/reruns/*.txtar")
	if len(files) == 0 {
		t.Fatal("there is no conversation")
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			c := &rerunTicket{t: t, folder: fstest.MapFS{}, next: map[string]run.Result{}}
			for _, f := range archive.Files {
				c.folder[f.Name] = &fstest.MapFile{Data: f.Data}
			}
			got := c.play(string(archive.Comment))
			if diff := cmp.Diff(string(archive.Comment), got); diff != "" && !*update {
				t.Errorf("(-want +got)\n%s", diff)
			} else if diff != "" {
				archive.Comment = []byte(got)
				c.must(os.WriteFile(file, txtar.Format(archive), 0o644))
			}
		})
	}
}

type rerunTicket struct {
	t       *testing.T
	folder  fstest.MapFS
	host    *memory.Host
	next    map[string]run.Result // by step
	commits int
}

func (c *rerunTicket) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *rerunTicket) play(script string) string {
	var got strings.Builder
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		got.WriteString(line)
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch name, more, _ := strings.Cut(rest, " "); verb {
		case "", "#":
		case "edit":
			old, changed, _ := strings.Cut(more, " → ")
			file := c.folder[name]
			if !strings.Contains(string(file.Data), old) {
				c.t.Fatalf("%s has no %q", name, old)
			}
			file.Data = []byte(strings.ReplaceAll(string(file.Data), old, changed))
			c.host.Offer(hostedBook{c.playbook()})
		case "title":
			c.must(c.host.Change(c.t.Context(), memory.Ticket{Title: rest}))
		case "after":
			d, err := time.ParseDuration(rest)
			c.must(errors.Join(err, c.host.Pass(c.t.Context(), c.host.Now().Add(d))))
		case "fail":
			c.next[name] = run.Result{Outcome: run.Errored, Error: "exit status 1"}
		case "crash":
			c.next[name] = run.Result{Outcome: run.Uncertain, Error: "docket stopped"}
		case "print":
			c.next[name] = run.Result{Output: []byte(more)}
		default:
			for line := range strings.Lines(c.say(strings.TrimSuffix(verb, ":")+"@example.com", rest)) {
				fmt.Fprintln(&got, " ", strings.TrimRight(line, " \n"))
			}
		}
	}
	return got.String()
}

type hostedBook struct{ *playbooks.Playbook }

func (hostedBook) People() []string { return nil }

func (c *rerunTicket) playbook() *playbooks.Playbook {
	folder, name := maps.Clone(c.folder), "job.yaml"
	if source := string(folder[name].Data); !strings.Contains(source, "apiVersion") {
		folder[name] = &fstest.MapFile{Data: []byte("apiVersion: docket/v1\nkind: Playbook\nname: job\n" + source)}
	}
	p, faults := playbooks.Parse(folder, name, ".", nil)
	if p == nil {
		c.t.Fatal(faults)
	}
	return p
}

// What a card says besides the steps and the advice is for the tests of cards.
var cardNoise = regexp.MustCompile(`(?m)\d\d:\d\d *|^(Started |This is a dry)[^\n]*\n?`)

func (c *rerunTicket) say(who, text string) string {
	parse := func(text string) (run.Command, bool) { return command.ParseText(text, []string{"!"}) }
	var err error
	if typed, _ := parse(text); c.host != nil {
		err = c.host.Steer(c.t.Context(), who, typed)
	} else {
		given := memory.Given{Comment: text}
		given.By, given.Groups = who, map[string][]string{"releasers": {"ana@example.com"}}
		if strings.HasPrefix(text, "drags") {
			given.Comment, given.Event = "", memory.Event{Type: run.OnMoved, To: "ready"}
		}
		c.host = c.playbook().StandIn(given, memory.Options{Parse: parse, Now: time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)})
		err = c.host.Start(c.t.Context())
	}
	if refusal, ok := errors.AsType[run.Refusal](err); ok {
		return string(refusal)
	}
	c.must(err)
	var ran []string
	for due := c.host.Take(); len(due) > 0; due = c.host.Take() {
		var together []string
		for _, e := range due {
			result, said := c.perform(e)
			result.Key, together = e.Key, append(together, said)
			c.must(c.host.Signal(c.t.Context(), result))
		}
		ran = append(ran, strings.Join(together, " + "))
	}
	r := c.host.Run()
	if r.Halt != nil {
		halt := *r.Halt
		halt.Evidence, r.Halt = nil, &halt
	}
	shown := cardNoise.ReplaceAllString(card.Render(r, card.Style{Prefix: "!"}).String(), "")
	return "ran: " + strings.Join(ran, ", ") + "\n" + shown
}

func (c *rerunTicket) perform(e run.Effect) (_ run.Result, said string) {
	if e.Git != nil && e.Git.Op == run.Follow {
		return run.Result{Output: fmt.Appendf(nil, `{"commit":%q}`, e.Git.Workspace.Commit)}, "(follow)"
	} else if e.Git != nil {
		c.commits++
		said = fmt.Sprintf("(%s c%d)", e.Git.Op, c.commits)
		if e.Git.Op == run.Push {
			said = fmt.Sprintf("(push c%d on %s to %s)", c.commits, e.Git.Workspace.Commit, e.Git.Workspace.Branch)
		}
		return run.Result{Output: fmt.Appendf(nil, `{"commit":"c%d"}`, c.commits)}, said
	}
	result, scripted := c.next[e.Step]
	delete(c.next, e.Step)
	if e.Script == nil {
		return result, e.Step
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(e.Script.Env)) {
		if !strings.HasPrefix(name, "DOCKET_") {
			values = append(values, e.Script.Env[name])
		}
	}
	said = strings.TrimSpace(e.Step + " " + strings.Join(values, " "))
	switch {
	case scripted:
	case strings.Contains(said+strings.Join(e.Script.Argv, " "), "bad"):
		result = run.Result{Outcome: run.Errored, Error: "exit status 1"}
	default:
		result.Output = []byte(strings.Join(values, " "))
	}
	return result, said
}
