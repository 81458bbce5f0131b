package compare

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"docket/cmd/docket/internal/terminal"
	"docket/internal/text"
	"docket/playbooks/run"
)

// Print writes the report for people.
func (r *Report) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	r.PrintSummary(w)
	if r.Tickets == 0 {
		return w.Flush()
	}
	fmt.Fprint(w, "\nField\tAgreed\n")
	for _, f := range r.Fields {
		fmt.Fprintf(w, "%s\t%s\n", cell(f.Name, 40), share(f.Agreed, f.Tickets))
	}
	for _, f := range r.Fields {
		f.printChoices(w)
	}
	if len(r.Differences) > 0 {
		fmt.Fprint(w, "\nDifferences\n")
	}
	for _, d := range r.Differences {
		fmt.Fprintf(w, "  %s  %s\n", cell(d.Title, 80), cell(d.URL, 200))
		for _, v := range d.Fields {
			fmt.Fprintf(w, "    %s\tplaybook: %s\tpeople: %s\n", cell(v.Name, 40), cell(v.Playbook, 80), cell(v.People, 80))
		}
		if d.Why != "" {
			fmt.Fprintf(w, "    %s\n", cell(d.Why, 200))
		}
	}
	fmt.Fprint(w, "\nWhat this cannot know\n")
	for _, note := range r.Notes {
		fmt.Fprintf(w, "  - %s\n", cell(note, 500))
	}
	return w.Flush()
}

// PrintSummary writes the first lines of the report.
func (r *Report) PrintSummary(w io.Writer) {
	if r.Partial {
		fmt.Fprintf(w, "This result is partial. It stopped early: %s.\n", cell(r.Stopped, 500))
	}
	if r.Partial && r.planned > 0 {
		fmt.Fprintf(w, "It was to compare on %d, and has compared on %d.\n", r.planned, r.Tickets)
	}
	switch {
	case r.Tickets > 0:
		fmt.Fprintf(w, "%s agreed with people in every field on %s.\n%s\n", r.Playbook, share(r.Agreed, r.Tickets), cell(r.basis, 500))
	case r.Source == "shadow":
		fmt.Fprintf(w, "No shadow run of %s can be compared yet. To run this file on closed tickets, add --fresh.\n", r.Playbook)
	case !r.Partial && len(r.LeftOut) == 0:
		fmt.Fprintf(w, "The lists of %s have no closed ticket, so there is nothing to compare it with.\n", r.Playbook)
	default:
		fmt.Fprintf(w, "%s was compared on no ticket.\n", r.Playbook)
	}
	if r.Undecided > 0 {
		fmt.Fprintf(w, "Undecided on %d: its choice hung on a person, or on a step that writes.\n", r.Undecided)
	}
	if r.Failed > 0 {
		fmt.Fprintf(w, "Failed on %d.\n", r.Failed)
	}
	for _, why := range slices.Sorted(maps.Keys(r.LeftOut)) {
		fmt.Fprintf(w, "Left out %d more: %s.\n", r.LeftOut[why], cell(why, 500))
	}
	if r.Tokens > 0 {
		fmt.Fprintf(w, "Models used %d tokens and %s.\n", r.Tokens, run.Dollars(r.CostUSD))
	}
}

// printChoices writes a row for each of the playbook's values, and a column for each of people's.
func (f Field) printChoices(w io.Writer) {
	rows, columns := f.sides()
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s: playbook ↓ people →", cell(f.Name, 40))
	for _, column := range columns {
		fmt.Fprint(w, "\t", cell(column, 30))
	}
	for _, row := range rows {
		fmt.Fprint(w, "\n", cell(row, 40))
		for _, column := range columns {
			count := "·"
			if i := slices.IndexFunc(f.Choices, func(c Choice) bool { return c.Playbook == row && c.People == column }); i >= 0 {
				count = fmt.Sprint(f.Choices[i].Tickets)
			}
			fmt.Fprint(w, "\t", count)
		}
	}
	fmt.Fprintln(w)
}

// share rounds down, so that only all is 100%.
func share(n, of int) string {
	if of == 0 {
		return "cannot be told"
	}
	return fmt.Sprintf("%d of %d (%d%%)", n, of, 100*n/of)
}

// cell returns what anybody may have typed as one short line.
func cell(s string, most int) string {
	return terminal.Safe(text.Head(text.OneLine(s), most))
}
