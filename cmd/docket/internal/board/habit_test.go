package board

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// reader follows docs/habit.md, one block of code after the other.
type reader struct {
	*visit
	dir    string
	blocks [][]string // each with its language and its text
	shell  string     // the commands so far that set a variable
}

const routing = "playbooks/ticket-routing/ticket-routing.md"

func TestFromAHabitToAPlaybook(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/habit.md")
	if err != nil {
		t.Fatal(err)
	}
	v := start(t)
	dirs, _ := filepath.Glob(filepath.Join(v.tmp, "docket-board-*"))
	r := &reader{visit: v, dir: dirs[0], blocks: regexp.MustCompile("(?ms)^```(console|diff|text)\n(.*?)^```").FindAllStringSubmatch(string(page), -1)}
	tickets := v.state()
	first, second := tickets.ticket("Refund for a cancelled order").ID, tickets.ticket("The API is slow on Mondays").ID

	r.follow("mode: shadow")
	r.published()
	r.do("tag", request{Ticket: first, Name: "unrouted"})
	card := shown(r.blocks[0][2])
	r.await("the shadow run's card", func(s state) bool { return card.MatchString(s.story()) })
	r.do("tag", request{Ticket: first, Name: "billing"})
	r.do("untag", request{Ticket: first, Name: "unrouted"})
	r.do("assign", request{Ticket: first, Name: "Ana"})

	r.follow("history: true")
	r.published()
	r.do("tag", request{Ticket: second, Name: "unrouted"})
	routed := r.hear("ticket-routing 1.2.0 · run 1 · succeeded").ticket("The API is slow on Mondays")
	if got := strings.Join(append(routed.Tags, routed.Assignees...), " "); got != "platform Ben" {
		t.Errorf("the ticket has %s", got)
	}
	r.follow("docket replay")
	if len(r.blocks) > 0 {
		t.Errorf("the page goes on with %s", r.blocks[0][0])
	}
}

// follow does what the blocks say, up to the one that holds some text.
func (r *reader) follow(until string) {
	for done := false; !done; r.blocks = r.blocks[1:] {
		language, text := r.blocks[0][1], r.blocks[0][2]
		done = strings.Contains(text, until)
		if language == "diff" {
			r.edit(text)
		}
		for _, part := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, want, _ := strings.Cut(part, "\n")
			r.run(command, want)
		}
	}
}

func (r *reader) edit(diff string) {
	var before, after strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
		if line[0] != '-' {
			after.WriteString(line[1:])
		}
	}
	file := filepath.Join(r.dir, routing)
	source, _ := os.ReadFile(file) // If it is missing, so are the lines.
	if strings.Count(string(source), before.String()) != 1 {
		r.Fatalf("the playbook does not have these lines once:\n%s", &before)
	}
	saving := filepath.Join(r.dir, "saving")
	if err := os.WriteFile(saving, []byte(strings.Replace(string(source), before.String(), after.String(), 1)), 0o600); err != nil {
		r.Fatal(err)
	} else if err := os.Rename(saving, file); err != nil {
		r.Fatal(err)
	}
}

func (r *reader) run(command, want string) {
	if strings.HasPrefix(command, "P=") {
		r.shell = command + "\n"
	}
	if got := r.output(command); !shown(want).MatchString(got) {
		r.Errorf("%s prints\n%s\nand the page has\n%s", command, got, want)
	}
}

func (r *reader) output(command string) string {
	sh := exec.Command("sh", "-c", r.shell+command)
	sh.Dir, sh.Env = r.dir, []string{"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"), "TMPDIR=" + r.TempDir()}
	out, _ := sh.CombinedOutput() // Some are meant to fail.
	return string(out)
}

// published waits until the daemon has the file as it is now.
func (r *reader) published() {
	const show = `docket show ticket-routing@$(sed -n 's/^version: //p' $P) | cmp - $P`
	r.await("the playbook to be published", func(state) bool {
		time.Sleep(time.Second) // Each look is a process.
		return r.output(show) == ""
	})
}

// shown matches what a page shows. There, … stands for any text, or alone for any lines.
func shown(text string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(strings.TrimSuffix(text, "\n") + "\n")
	pattern = regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(pattern, `(?s:.*)`)
	return regexp.MustCompile(strings.TrimPrefix(strings.ReplaceAll(pattern, "…", ".*"), "\n"))
}
