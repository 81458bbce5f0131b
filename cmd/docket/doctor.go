package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/doctor"
	"docket/cmd/docket/internal/terminal"
	"docket/internal/text"
)

func doctorCommand() *cobra.Command {
	var o doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find what would keep docket from working",
		Long: `Check this machine, the config, and everything that it names, and give the fix for
each problem. This only reads, so it is safe beside a running daemon. It exits 1 if
a check fails.

With --probe it also measures what ClickUp does not document, and recommends
settings. For that it creates one scratch ticket, and deletes it again.`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			if len(o.Lists) > 0 && !o.Probe {
				return errors.New("--list says where to probe, so it needs --probe")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&o.Probe, "probe", false, "measure ClickUp's behaviour on a scratch ticket")
	cmd.Flags().StringSliceVar(&o.Lists, "list", nil, "the id or `address` of the list to probe in, and of a second to move to (default the watched ones)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = interruptible(func(cmd *cobra.Command, _ []string) error {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if o.Config = configPath(cmd); !*asJSON {
			o.Found = func(f doctor.Finding) { printFinding(out, f) }
		}
		report := doctor.Run(ctx, o)
		err := ctx.Err()
		if err == nil && *asJSON {
			err = printJSON(out, report)
		} else if err == nil {
			printVerdict(out, report, o.Config)
		}
		if err == nil && report.Count(doctor.Failure) > 0 {
			return errReported
		}
		return err
	}, syscall.SIGHUP, syscall.SIGPIPE) // the scratch ticket is also removed when the terminal or a pipe's reader goes away
	return cmd
}

func printFinding(w io.Writer, f doctor.Finding) {
	screen := terminal.For(w)
	mark := map[doctor.Level]string{
		doctor.OK:      screen.Paint(terminal.Green, "✓"),
		doctor.Note:    screen.Paint(terminal.Cyan, "·"),
		doctor.Warning: screen.Paint(terminal.Yellow, "!"),
		doctor.Failure: screen.Paint(terminal.Red, "✗"),
		doctor.Skipped: screen.Paint(terminal.Faint, "-"),
	}[f.Level]
	fmt.Fprintf(w, "%s %-10s %s\n", mark, f.Check, terminal.Safe(f.Text))
	if f.Fix != "" {
		fmt.Fprintf(w, "%13s%s %s\n", "", screen.Paint(terminal.Bold, "Fix:"), terminal.Safe(f.Fix))
	}
}

func printVerdict(w io.Writer, report doctor.Report, config string) {
	if len(report.Settings) > 0 {
		fmt.Fprintf(w, "\nRecommended for %s:\n\nclickup:\n", config)
	}
	for _, key := range slices.Sorted(maps.Keys(report.Settings)) {
		fmt.Fprintf(w, "  %s: %s\n", key, terminal.Safe(report.Settings[key]))
	}
	fmt.Fprintf(w, "\n%s, %s.\n", text.Count(report.Count(doctor.Failure), "failure"), text.Count(report.Count(doctor.Warning), "warning"))
}
