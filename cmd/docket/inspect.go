package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"docket/clickup"
	"docket/cmd/docket/internal/terminal"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks/run"
	"docket/statebus/card"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [TICKET]",
		Short: "Verify and print a ticket's runs, or list the open runs",
		Long: `Verify and print the runs of a ticket, given by its id or URL. Without one, list
the open runs. This only reads, so it is safe beside a running daemon.

It exits 1 if a record does not verify.`,
		Args: ticketFirst(cobra.MaximumNArgs(1)),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = interruptible(func(cmd *cobra.Command, args []string) error {
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		ticket, _ := ticketArg(args)
		report, err := daemon.Inspect(cmd.Context(), o, ticket)
		if err != nil {
			return err
		}
		out, problems := cmd.OutOrStdout(), problemsIn(report)
		switch {
		case *asJSON:
			err = printJSON(out, struct {
				Runs     []runJSON `json:"runs"`
				Problems []string  `json:"problems"`
			}{runsJSON(report.Runs), problems})
		case len(report.Runs) == 0 && ticket == "":
			fmt.Fprintln(out, "No run is open.")
		case len(report.Runs) == 0:
			fmt.Fprintf(out, "Ticket %s has no runs.\n", ticket)
		case ticket == "":
			err = printRuns(out, report.Runs)
		default:
			printCards(out, report.Runs, o.Config)
		}
		if err != nil || len(problems) == 0 {
			return err
		}
		for _, problem := range problems {
			cmd.PrintErrln("docket:", terminal.Safe(problem))
		}
		return errReported
	})
	return cmd
}

func ticketArg(args []string) (string, error) {
	if len(args) == 0 {
		return "", nil
	}
	return clickup.TaskID(args[0])
}

func problemsIn(report daemon.Report) []string {
	problems := append([]string{}, report.Problems...)
	for _, r := range report.Runs {
		if r.Problem != "" {
			problems = append(problems, fmt.Sprintf("run %d on %s: %s", r.Run.Number, r.Ticket, r.Problem))
		}
	}
	return problems
}

type runJSON struct {
	Ticket  string `json:"ticket"`
	URL     string `json:"url,omitempty"`
	Problem string `json:"problem,omitempty"`
	run.Run
}

func runsJSON(runs []daemon.RunReport) []runJSON {
	out := make([]runJSON, len(runs))
	for i, r := range runs {
		out[i] = runJSON{r.Ticket, r.URL, r.Problem, r.Run}
	}
	return out
}

func printRuns(w io.Writer, runs []daemon.RunReport) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, r := range runs {
		fmt.Fprintf(table, "%s\t%s\n", terminal.Safe(card.Headline(r.Run)), terminal.Safe(cmp.Or(r.URL, r.Ticket)))
	}
	return table.Flush()
}

func printCards(w io.Writer, runs []daemon.RunReport, cfg *config.Config) {
	screen := terminal.For(w)
	fmt.Fprintln(w, terminal.Safe(cmp.Or(runs[0].URL, runs[0].Ticket)))
	for _, r := range runs {
		fmt.Fprintln(w)
		for _, line := range card.Render(r.Run, card.Style{Prefix: cfg.CommandPrefixes[0], Zone: cfg.Timezone}) {
			fmt.Fprintln(w, screen.Line(line))
		}
	}
}
