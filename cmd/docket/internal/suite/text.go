package suite

import (
	"fmt"
	"io"
	"strings"

	"docket/cmd/docket/internal/terminal"
)

// Print writes the report for people. It shows the ticket of a case that has
// failed, or with verbose of every case.
func (r Report) Print(w io.Writer, verbose bool) {
	screen := terminal.For(w)
	for _, fault := range r.Faults {
		fmt.Fprintln(w, terminal.Safe(fault))
	}
	for _, p := range r.Playbooks {
		heading := screen.Paint(terminal.Bold, terminal.Safe(p.File))
		if len(p.Cases) == 0 {
			heading += ": no cases"
		}
		fmt.Fprintln(w, heading)
		for _, c := range p.Cases {
			mark := screen.Paint(terminal.Green, "✓")
			if !c.Passed {
				mark = screen.Paint(terminal.Red, "✗")
			}
			line := terminal.Safe(c.Name)
			if c.Rate != nil {
				line += screen.Paint(terminal.Faint, " · "+c.words())
			}
			fmt.Fprintf(w, "  %s %s\n", mark, line)
			if verbose || !c.Passed {
				fmt.Fprintf(w, "%s\n", c.details(screen, "      "))
			}
		}
	}
	fmt.Fprintln(w, r.summary())
}

// details returns the case's differences, and then its ticket.
func (c Case) details(screen terminal.Screen, indent string) string {
	var out strings.Builder
	write := func(style terminal.Style, lead, text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(&out, indent+screen.Paint(style, strings.TrimRight(lead+terminal.Safe(strings.TrimSuffix(line, "\n")), " ")))
			if style != terminal.Faint {
				lead = strings.Repeat(" ", len(lead))
			}
		}
	}
	for _, d := range c.Differences {
		write(terminal.Bold, "", d.At+": "+d.What)
		write(terminal.Green, "  - want: ", d.Want)
		write(terminal.Red, "  + got:  ", d.Got)
	}
	for _, entry := range c.Ticket {
		write(terminal.Faint, "│ ", entry)
	}
	return out.String()
}

func (r Report) summary() string {
	text := fmt.Sprintf("%d passed, %d failed", r.Passed, r.Failed)
	switch {
	case len(r.Faults) > 0:
		return text + ", and a file has faults."
	case r.Passed+r.Failed == 0:
		return `No case was run. A playbook's cases go under "tests".`
	}
	return text + "."
}
