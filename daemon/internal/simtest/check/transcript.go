package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"docket/clickup/clickupsim"
)

const timeFormat = "Jan 2 15:04:05.000"

// Transcript returns the history for people to read, with records decoded and the
// violations in their places. It leaves out the reads that went well, unless all
// is set.
func (h *History) Transcript(requests []clickupsim.Request, violations []Violation, all bool) string {
	type line struct {
		moment
		text string
	}
	var lines []line
	records := map[int]*Record{}
	for _, r := range slices.Concat(h.Records, h.folded) {
		records[r.Change.Seq] = r
	}
	for _, c := range h.changes {
		if text := h.describe(c, records[c.Seq]); text != "" {
			lines = append(lines, line{c.Moment, text})
		}
	}
	for _, q := range requests {
		if all || !q.Acknowledged() {
			lines = append(lines, line{q.Sent, q.String()})
		}
	}
	for _, v := range violations {
		lines = append(lines, line{v.Moment, fmt.Sprintf("!!! [%s] %s", v.Rule, v.Text)})
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.Seq, b.Seq) })

	var text strings.Builder
	for _, l := range lines {
		fmt.Fprintf(&text, "%s %s\n", l.At.Format(timeFormat), l.text)
	}
	return text.String()
}

func (h *History) describe(c change, r *Record) string {
	var n Note
	switch {
	case r != nil:
		c = r.Change // That of an inherited record is not in the log.
		return fmt.Sprintf("%s #%d %s %s %s: %d.%d %s", c.Conn, c.Request, c.Kind, c.Task.ID, c.Comment.ID, r.Epoch, r.Seq, r.summary())
	case c.Request == 0 && c.Task != nil:
		who := "user " + c.By
		return strings.Replace(c.String(), who, cmp.Or(h.User(c.By).Name, who), 1)
	case c.Kind != clickupsim.Noted || json.Unmarshal([]byte(c.Detail), &n) != nil:
		return c.String()
	case n.Kind == Offered:
		if p := readPlaybook(n.Text); p != nil {
			return fmt.Sprintf("offered %s %s", p.Name, p.Version)
		}
		return "offered a broken playbook"
	case n.Kind == Inherited:
		return ""
	case n.Kind == Used:
		u := n.Use
		return fmt.Sprintf("%s %s used %d tokens %s %v", c.Conn, h.call(n.Call).Step, u.Tokens, u.Tool, u.Args)
	case n.Call != 0:
		call, verb := h.call(n.Call), "do"
		if call.Probe {
			verb = "probe"
		}
		return fmt.Sprintf("%s %s %s of %s (key %s) %s %s", c.Conn, verb, call.Step, call.Run, call.Key, n.Kind, n.Text)
	}
	return fmt.Sprintf("%s %s %.300s", c.Conn, n.Kind, n.Text)
}

func (r *Record) summary() string {
	var answers string
	if len(r.Answers) > 0 {
		answers = fmt.Sprint(" answers ", r.Answers[max(0, len(r.Answers)-3):])
	}
	if r.Home != nil && r.Home.Shard != nil {
		return fmt.Sprint("checkpoint ", r.Home.Shard.Tickets)
	}
	if r.Run == nil {
		return fmt.Sprintf("%.200q%s", r.Text, answers)
	}
	parts := []string{r.Run.String(), r.Run.State}
	for _, s := range r.Run.Steps {
		if s.Status != "pending" {
			parts = append(parts, s.Path+"="+s.Status)
		}
	}
	if r.Run.Halt != nil {
		parts = append(parts, fmt.Sprintf("%.120q", r.Run.Halt.Reason))
	}
	return strings.TrimSpace(strings.Join(append(parts, r.Run.Held), " ")) + answers
}
