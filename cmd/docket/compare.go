package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/compare"
	"docket/cmd/docket/internal/spend"
	"docket/cmd/docket/internal/terminal"
	"docket/playbooks"
)

// maxCompared bounds the tickets that one comparison keeps in memory.
const maxCompared = 5000

func compareCommand() *cobra.Command {
	o := compare.Options{Guard: new(spend.Guard)}
	cmd := &cobra.Command{
		Use:   "compare FILE",
		Short: "Hold what a playbook would do to tickets against what people did",
		Long: `Hold a playbook's ticket changes against what people did. If it has had shadow
runs, those are used. Otherwise it runs dry, on this machine, on the last closed
tickets of its lists, with whatever it would set hidden from it. Its read-only
steps and its models are then real.

It only reads from ClickUp, and leaves half of the quota. Differences are no
failure: it exits 0. At --max-cost it prints what it has, and calls that partial.
So it does at Ctrl-C, and then exits 1.`,
		Example: `  docket compare playbooks/routing.md --last 100 --max-cost 2
  docket compare playbooks/routing.md --cases > cases.yaml`,
	}
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	flags.IntVar(&o.Last, "last", 50, "compare on at most this `number` of tickets")
	flags.BoolVar(&o.Cases, "cases", false, "print a test case for each difference, which expects people's result")
	flags.BoolVar(&o.Fresh, "fresh", false, "run on closed tickets even if there are shadow runs")
	flags.Var(o.Guard, "max-cost", spend.Help)
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if o.Last < 1 || o.Last > maxCompared {
			return fmt.Errorf("--last must be from 1 to %d", maxCompared)
		} else if o.Cases && *asJSON {
			return errors.New("--cases prints YAML, and --json the report; give one of the two")
		}
		return nil
	})
	cmd.RunE = stoppable(func(cmd *cobra.Command, args []string) error {
		report, err := compareFile(cmd, o, args[0])
		switch out := cmd.OutOrStdout(); {
		case report == nil:
			return err
		case *asJSON:
			return errors.Join(err, printJSON(out, report))
		case o.Cases:
			report.PrintSummary(cmd.ErrOrStderr())
			return errors.Join(err, playbooks.PrintCases(out, report.Cases...))
		default:
			return errors.Join(err, report.Print(out))
		}
	})
	return cmd
}

func compareFile(cmd *cobra.Command, o compare.Options, file string) (*compare.Report, error) {
	loaded, err := loadOne(cmd, file)
	if err != nil {
		return nil, err
	}
	if o.Daemon, err = daemonOptions(cmd); err != nil {
		return nil, err
	}
	if o.Local, err = newPerformer(o.Daemon.Config); err != nil {
		return nil, err
	}
	defer o.Local.Close()

	phases := terminal.NewPhases(cmd.ErrOrStderr())
	defer phases.Clear()
	o.Playbook, o.Say, o.Progress = loaded.Playbooks[0].Playbook, phases.Say, phases.Show
	warnOfNoSandbox(o.Say, "This machine")
	return compare.Run(cmd.Context(), o)
}
