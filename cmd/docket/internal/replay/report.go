package replay

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon"
	"docket/internal/sorting"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
)

const advice = "With history: true, later runs store it."

// Report is what a replay has found. Its JSON is what docket replay --json prints. Of a run
// that would go as it did, it keeps nothing but the count.
type Report struct {
	Playbook  string   `json:"playbook"`
	Version   string   `json:"version"`
	Replayed  int      `json:"replayed"`
	Differing int      `json:"differing"`
	Unjudged  int      `json:"unjudged"`        // those that show no difference, but may have one
	Open      int      `json:"open"`            // the runs that are left out, since they are still under way
	AsNow     int      `json:"asNow,omitempty"` // those for which the ticket as it is now had to do
	Runs      []Row    `json:"runs"`            // those that differ or are not judged, the newest first
	Problems  []string `json:"problems"`
	Stopped   bool     `json:"stopped,omitempty"` // before it had replayed them all

	Tokens  int     `json:"tokens,omitempty"` // of the live steps
	CostUSD float64 `json:"costUsd,omitempty"`
	used    run.Usage
}

// Row is one past run.
type Row struct {
	Ticket      string                 `json:"ticket"`
	URL         string                 `json:"url"`
	Number      int                    `json:"number"`
	Version     string                 `json:"version"`
	Started     time.Time              `json:"started"`
	Differences []playbooks.Difference `json:"differences"`
	AsNow       bool                   `json:"asNow,omitempty"`
	Doubt       string                 `json:"doubt,omitempty"`
}

func newReport(ref run.Ref) *Report {
	return &Report{Playbook: ref.Name, Version: ref.Version, Runs: []Row{}, Problems: []string{}}
}

func (r *Report) add(past daemon.PastRun, result playbooks.Replayed) {
	r.Replayed++
	if result.AsNow {
		r.AsNow++
	}
	switch {
	case len(result.Differences) > 0:
		r.Differing++
	case result.Doubt != "":
		r.Unjudged++
	default:
		return
	}
	row := rowOf(past)
	row.Differences = append([]playbooks.Difference{}, result.Differences...)
	row.AsNow, row.Doubt = result.AsNow, result.Doubt
	r.Runs = append(r.Runs, row)
}

func rowOf(past daemon.PastRun) Row {
	r := past.Run
	return Row{Ticket: past.Ticket.ID, URL: past.URL, Number: r.Number, Version: r.Playbook.Version, Started: r.Started}
}

// Clean reports whether every run was judged, and would go as it did.
func (r *Report) Clean() bool { return len(r.Runs)+len(r.Problems) == 0 }

func (r *Report) noteUsage(used run.Usage) {
	r.used, r.Tokens, r.CostUSD = used, used.Tokens, used.Cost.USD()
}

func (r *Report) finish(err error) {
	r.Stopped = err != nil
	slices.Sort(r.Problems)
	sorting.Sort(r.Runs, newestFirst)
}

func newestFirst(a, b Row) int {
	return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(a.Ticket, b.Ticket), b.Number-a.Number)
}

// maxLines is how many of a run's differences people are shown.
const maxLines = 12

// Print writes the report for people, with dates in a zone.
func (r *Report) Print(w io.Writer, zone *time.Location) error {
	var lines []string
	for _, row := range r.Runs {
		mark := "✗"
		if len(row.Differences) == 0 {
			mark = "?"
		}
		lines = append(lines, fmt.Sprintf("%s run %d on %s · %s · version %s", mark, row.Number,
			cmp.Or(row.URL, row.Ticket), row.Started.In(zone).Format("2006-01-02 15:04"), row.Version))
		for _, d := range row.Differences[:min(len(row.Differences), maxLines)] {
			lines = append(lines, "    "+d.String())
		}
		if more := len(row.Differences) - maxLines; more > 0 {
			lines = append(lines, fmt.Sprintf("    and %d more, which --json has", more))
		}
		if row.AsNow {
			lines = append(lines, "    (with the ticket as it is now)")
		}
		if row.Doubt != "" {
			lines = append(lines, "    ("+row.Doubt+")")
		}
		lines = append(lines, "")
	}
	lines = append(lines, r.summary()...)
	for i, line := range lines {
		lines[i] = terminal.Safe(line)
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

func (r *Report) summary() (lines []string) {
	switch {
	case r.Replayed > 0:
		lines = append(lines, fmt.Sprintf("Replayed %s against %s %s: %s.", text.Count(r.Replayed, "run"), r.Playbook, r.Version, r.verdict()))
	case r.Stopped || r.Open+len(r.Problems) > 0:
		lines = append(lines, "Replayed no run.")
	default:
		lines = append(lines, "Found no past run of "+r.Playbook+" in that time.")
	}
	if r.AsNow > 0 {
		lines = append(lines, fmt.Sprintf("For %s it had to use the ticket as it is now, since what this version reads was not stored. %s",
			text.Count(r.AsNow, "run"), advice))
	}
	if r.Open > 0 {
		lines = append(lines, "Left out "+text.Count(r.Open, "run")+" still under way.")
	}
	if r.used.Tokens > 0 {
		lines = append(lines, fmt.Sprintf("Models used %d tokens, for %s.", r.used.Tokens, r.used.Cost))
	}
	if r.Stopped {
		lines = append(lines, "It stopped early, so there may be more.")
	}
	return lines
}

func (r *Report) verdict() string {
	var parts []string
	if r.Differing > 0 {
		parts = append(parts, fmt.Sprint(r.Differing, " would go differently"))
	}
	if r.Unjudged > 0 {
		parts = append(parts, fmt.Sprint(r.Unjudged, " could not be judged"))
	}
	return cmp.Or(strings.Join(parts, ", and "), "none would go differently")
}
