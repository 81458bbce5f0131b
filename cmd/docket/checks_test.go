package main

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"docket/clickup/clickupsim"
)

// record matches the sentinel that ends each of docket's comments.
var record = regexp.MustCompile(`(?m)^docket:v1:\w+:([^:]+):\w+\s*\z`)

// unlinked returns a comment's text as it would be with its sentinel written out.
func unlinked(c clickupsim.Comment) string {
	var text strings.Builder
	for _, block := range c.Blocks {
		if _, rest, found := strings.Cut(fmt.Sprint(block.Attributes["link"]), "#docket:v"); found {
			block.Text = "docket:v" + rest
		}
		text.WriteString(block.Text)
	}
	return text.String()
}

func visible(c clickupsim.Comment) string {
	return strings.TrimSpace(record.ReplaceAllString(unlinked(c), ""))
}

func (w *world) matches(pattern, text string) bool {
	re, err := regexp.Compile(pattern)
	w.ts.Check(err)
	return re.MatchString(text)
}

// own returns docket's comments on a ticket, oldest first.
func (w *world) own(ticket string) []clickupsim.Comment {
	if _, ok := w.sim.Task(ticket); !ok {
		w.ts.Fatalf("there is no ticket %q", ticket)
	}
	return slices.DeleteFunc(slices.Clone(w.sim.Comments(ticket)), func(c clickupsim.Comment) bool { return !record.MatchString(unlinked(c)) })
}

func (w *world) newest(ticket string) clickupsim.Comment {
	own := w.own(ticket)
	if len(own) == 0 {
		w.fail("docket has not commented on %s", ticket)
	}
	return own[len(own)-1]
}

func (w *world) card(args []string) (bool, string) {
	if len(w.own(args[0])) == 0 {
		return false, "no comment"
	}
	text := visible(w.newest(args[0]))
	return w.matches(args[1], text), text
}

func (w *world) shows(args []string) (bool, string) {
	want, exact := strings.CutPrefix(args[0], "-count=")
	if exact {
		args = args[1:]
	}
	n := 0
	for _, c := range w.own(args[0]) {
		if w.matches(args[1], visible(c)) {
			n++
		}
	}
	return exact && strconv.Itoa(n) == want || !exact && n > 0, fmt.Sprint(n, " such comments")
}

// sentinels checks that people see at most so many characters of sentinel on a ticket.
func (w *world) sentinels(args []string) (bool, string) {
	most, err := strconv.Atoi(args[1])
	w.ts.Check(err)
	n := 0
	for _, c := range w.own(args[0]) {
		n += len(strings.TrimSpace(record.FindString(c.Text)))
	}
	return n <= most, fmt.Sprint(n, " characters")
}

func (w *world) status(args []string) (bool, string) {
	task, _ := w.sim.Task(args[0])
	return task.Status == args[1], task.Status
}

func (w *world) ran(want []string) (bool, string) {
	ledger, _ := os.ReadFile(w.path("ledger")) // missing until a step has run
	got := strings.Fields(string(ledger))
	if len(want) > 0 && want[0] == "-any-order" {
		want = slices.Sorted(slices.Values(want[1:]))
		slices.Sort(got)
	}
	return slices.Equal(got, want), strings.Join(got, " ")
}

func (w *world) logged(args []string) (bool, string) {
	return w.matches(args[0], w.current().log()), "the log above"
}

func (w *world) wrote(tickets []string) (bool, string) {
	for _, c := range w.sim.Changes()[w.marked:] {
		if c.Request != 0 && c.Task != nil && slices.Contains(tickets, c.Task.ID) {
			return true, c.String()
		}
	}
	return false, "no write"
}

// leaked searches every version of every comment, so an edit hides nothing.
func (w *world) leaked(args []string) (bool, string) {
	var places []string
	for _, c := range w.sim.Changes() {
		if c.Comment != nil {
			places = append(places, c.Comment.Text, w.decode(unlinked(*c.Comment)))
		}
	}
	for _, task := range w.sim.Tasks() {
		for _, a := range task.Attachments {
			places = append(places, a.Name, string(a.Data))
		}
	}
	for _, p := range w.daemons {
		places = append(places, p.log())
	}
	if i := slices.IndexFunc(places, func(text string) bool { return strings.Contains(text, args[0]) }); i >= 0 {
		return true, places[i]
	}
	return false, "it nowhere"
}

// decode returns the JSON of a comment's record, as anyone can who sees it.
func (w *world) decode(comment string) string {
	m := record.FindStringSubmatch(comment)
	if m == nil {
		return ""
	}
	packed, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(m[1]), ""))
	w.ts.Check(err)
	data, err := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
	w.ts.Check(err)
	return string(data)
}

func (w *world) alive(args []string) (bool, string) {
	pipe, err := syscall.Open(w.path(args[0]+".line"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	w.ts.Check(err)
	defer syscall.Close(pipe)
	_, err = syscall.Read(pipe, make([]byte, 1))
	return errors.Is(err, syscall.EAGAIN), fmt.Sprint("read: ", err) // with no writer it reads the end
}
