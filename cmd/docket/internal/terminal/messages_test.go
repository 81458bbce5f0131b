package terminal_test

import (
	"context"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

var update = flag.Bool("update", false, "rewrite the last part of docs/messages.md")

const release = `
apiVersion: docket/v1
kind: Playbook
name: release
version: 1.0.0
triggers: [{ type: command, word: release }]
steps:
  - { id: test, title: Run the tests, run: make test }
  - { id: migrate, title: Migrate, when: '"migration" in ticket.tags', run: make migrate }
  - { id: sign_off, title: Sign off, approval: "Roll out?" }
  - id: services
    title: Roll out
    parallel:
      forEach: [api, web]
      max: 1
      steps: [{ id: deploy, run: make deploy, stop: [item == "web"], skippable: true }]
  - { id: tell, title: Tell the ticket, ticket: { comment: It is out. } }
`

// instant performs every script at once, and well.
type instant struct{}

func (instant) Do(_ context.Context, e run.Effect) run.Result {
	return run.Result{Key: e.Key, Outcome: run.Done}
}

func (i instant) Probe(ctx context.Context, e run.Effect) run.Result { return i.Do(ctx, e) }

// TestMessages holds what a run prints against the last part of the page of messages.
func TestMessages(t *testing.T) {
	const file, heading = "../../../../docs/messages.md", "## In a terminal\n"
	p, faults := playbooks.Parse(fstest.MapFS{"release.yaml": {Data: []byte(release)}}, "release.yaml", ".", nil)
	if p == nil {
		t.Fatal(faults)
	}
	var out strings.Builder
	synctest.Test(t, func(t *testing.T) {
		words := strings.NewReader("!aprove\n!approve\n!skip\n")
		s := terminal.Session{Playbook: p, Config: &config.Config{Timezone: time.UTC}, Performer: instant{}, In: words, Out: &out}
		if _, err := s.Run(t.Context(), memory.Given{Comment: "!release"}); err != nil {
			t.Fatal(err)
		}
	})
	got := "\n`docket run` prints each row of the card when it changes.\n\n" +
		"<!-- run by cmd/docket/internal/terminal/messages_test.go -->\n```text\n" +
		regexp.MustCompile(`\d\d:\d\d`).ReplaceAllString(out.String(), "12:00") + "```\n"
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	before, want, _ := strings.Cut(string(page), heading)
	if diff := cmp.Diff(want, got); diff != "" && !*update {
		t.Errorf("if this reads well, run the test with -update (-want +got)\n%s", diff)
	} else if diff != "" {
		if err := os.WriteFile(file, []byte(before+heading+got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
