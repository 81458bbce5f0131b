package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func runsCommand() *cobra.Command {
	var (
		q      daemon.RunQuery
		since  string
		states []string
	)
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List past and open runs, with who started and who approved each",
		Long: `List past and open runs, the newest first, with who started and who approved each.
This only reads, so it is safe beside a running daemon. It reads each ticket that has
changed in the time asked for, so --since makes it faster.

It exits 1 if a ticket cannot be read or a record does not verify.`,
		Example: "  docket runs --since 30d --playbook release --state failed,rejected",
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) (err error) {
			if q.States, err = parseStates(states); err == nil {
				_, _, err = parseSince(since, time.UTC)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "only runs that started after this `time`: 12h, 30d or 2026-03-01")
	flags.StringSliceVar(&q.Playbooks, "playbook", nil, "only runs of the playbooks with these `names`")
	flags.StringSliceVar(&states, "state", nil, "only runs in these `states`, such as failed; also open or ended")
	flags.StringVar(&q.By, "by", "", "only runs that this `person` started or approved: a name, mail address, id or group")
	asJSON := jsonFlag(cmd)
	cmd.RunE = interruptible(func(cmd *cobra.Command, _ []string) error {
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		q.Since, q.Within, _ = parseSince(since, o.Config.Timezone)
		progress := terminal.NewProgress(cmd.ErrOrStderr(), "Reading tickets")
		q.Progress = progress.Show
		list, err := daemon.Runs(cmd.Context(), o, q)
		progress.Clear()
		if err != nil {
			return err
		}
		rows, problems := runRows(list.Runs), problemsIn(list.Report)
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), struct {
				Runs     []runRow `json:"runs"`
				Problems []string `json:"problems"`
			}{rows, problems})
		} else {
			err = printRunRows(cmd.OutOrStdout(), rows, o.Config.Timezone)
		}
		for _, line := range slices.Concat(list.Hints, problems) {
			cmd.PrintErrln("docket:", terminal.Safe(line))
		}
		if err == nil && len(problems) > 0 {
			return errReported
		}
		return err
	})
	return cmd
}

// parseSince reads a date or a length of time. The empty text is neither.
func parseSince(text string, zone *time.Location) (date time.Time, ago time.Duration, _ error) {
	if ago, ok := strict.ParseDuration(text); ok && ago > 0 || text == "" {
		return date, ago, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, time.RFC3339} {
		if date, err := time.ParseInLocation(layout, text, zone); err == nil {
			return date, 0, nil
		}
	}
	return date, 0, fmt.Errorf("--since %q is neither a length of time such as 12h or 30d, nor a date such as 2026-03-01", text)
}

var (
	openStates  = []run.State{run.Queued, run.Running, run.Waiting, run.Paused, run.Escalated}
	endedStates = []run.State{run.Succeeded, run.Failed, run.Rejected, run.Cancelled}
)

func parseStates(words []string) (states []run.State, _ error) {
	meanings, names := map[string][]run.State{"open": openStates, "ended": endedStates}, []string{"open", "ended"}
	for _, state := range slices.Concat(openStates, endedStates) {
		meanings[string(state)], names = []run.State{state}, append(names, string(state))
	}
	for _, word := range words {
		meant, ok := meanings[strings.ToLower(strings.TrimSpace(word))]
		if !ok {
			return nil, fmt.Errorf("--state %q is no state; write %s", word, strict.Or(names))
		}
		states = append(states, meant...)
	}
	return states, nil
}

// runRow is one run in the list.
type runRow struct {
	Ticket    string         `json:"ticket"`
	URL       string         `json:"url"`
	ID        string         `json:"id"`
	Number    int            `json:"number"`
	Playbook  run.Ref        `json:"playbook"`
	State     run.State      `json:"state"`
	DryRun    bool           `json:"dryRun"`
	Started   time.Time      `json:"started,omitzero"`
	Ended     time.Time      `json:"ended,omitzero"`
	Trigger   run.EventType  `json:"trigger"`
	By        run.Person     `json:"by,omitzero"`
	Approvals []run.Approval `json:"approvals"`
	StoppedBy run.Person     `json:"stoppedBy,omitzero"` // who paused, rejected or cancelled it
	Step      string         `json:"step,omitempty"`     // where it halted
	Reason    string         `json:"reason,omitempty"`
	Problem   string         `json:"problem,omitempty"`
}

func runRows(reports []daemon.RunReport) []runRow {
	rows := make([]runRow, len(reports))
	for i, report := range reports {
		r := report.Run
		halt := cmp.Or(r.Halt, new(run.Halt))
		rows[i] = runRow{
			Ticket: report.Ticket, URL: report.URL, Problem: report.Problem,
			ID: r.ID, Number: r.Number, Playbook: r.Playbook, State: r.State, DryRun: r.DryRun,
			Started: r.Started, Ended: r.Ended, Trigger: r.Event.Type, By: r.Event.By,
			Approvals: append([]run.Approval{}, r.Approved...),
			StoppedBy: halt.By, Step: halt.Step, Reason: cmp.Or(halt.Reason, r.Held),
		}
	}
	return rows
}

func printRunRows(w io.Writer, rows []runRow, zone *time.Location) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(w, "No run was found.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STARTED\tPLAYBOOK\tRUN\tSTATE\tSTARTED BY\tAPPROVED BY\tTICKET")
	for _, r := range rows {
		cells := r.cells(zone)
		for i, cell := range cells {
			cells[i] = cmp.Or(terminal.Safe(text.OneLine(cell)), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (r runRow) cells(zone *time.Location) []string {
	started, state, by := "", string(r.State), r.By.String()
	if !r.Started.IsZero() {
		started = r.Started.In(zone).Format("2006-01-02 15:04")
	}
	if r.DryRun {
		state += " (dry run)"
	}
	if by == "" && r.Trigger != "" {
		by = "(" + string(r.Trigger) + ")"
	}
	var approvers, seen []string
	for _, approval := range r.Approvals {
		for _, p := range approval.By {
			if !slices.Contains(seen, p.ID) {
				approvers, seen = append(approvers, p.String()), append(seen, p.ID)
			}
		}
	}
	return []string{
		started, r.Playbook.Name + " " + r.Playbook.Version, fmt.Sprint(r.Number), state,
		by, strings.Join(approvers, ", "), cmp.Or(r.URL, r.Ticket),
	}
}
