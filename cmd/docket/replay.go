package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/replay"
	"docket/cmd/docket/internal/spend"
	"docket/cmd/docket/internal/terminal"
)

func replayCommand() *cobra.Command {
	o := replay.Options{Guard: new(spend.Guard)}
	cmd := &cobra.Command{
		Use:   "replay FILE",
		Short: "Play a playbook's past runs against a file, and list those that would differ",
		Long: `Play a playbook's past runs against this file, on a ticket in memory. Steps return
what they did then, and people answer as they did. It lists each run whose path,
ticket changes or ending would differ. No step is executed, except with --live.

It only reads from ClickUp, and leaves half of the quota. Ctrl-C stops it, and it
prints what it has. It exits 1 if a run would differ, or cannot be judged or read.`,
		Example: `  docket replay playbooks/release.yaml --since 90d
  docket replay playbooks/routing.md --live classify --max-cost 2`,
	}
	flags, asJSON := cmd.Flags(), jsonFlag(cmd)
	since := flags.String("since", "30d", "the runs that started after this `time`: 12h, 30d or 2026-03-01")
	flags.StringSliceVar(&o.Live, "live", nil, "execute the read-only `step` with this id afresh; repeat it for more")
	flags.Var(o.Guard, "max-cost", spend.Help)
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		_, _, err := parseSince(*since, time.UTC)
		return err
	})
	cmd.RunE = stoppable(func(cmd *cobra.Command, args []string) error {
		report, err := replayFile(cmd, &o, args[0], *since)
		switch out := cmd.OutOrStdout(); {
		case report == nil:
			return err
		case *asJSON:
			err = errors.Join(err, printJSON(out, report))
		default:
			err = errors.Join(err, report.Print(out, o.Daemon.Config.Timezone))
		}
		for _, problem := range report.Problems {
			cmd.PrintErrln("docket:", terminal.Safe(problem))
		}
		if !report.Clean() {
			return cmp.Or(err, errReported)
		}
		return err
	})
	return cmd
}

func replayFile(cmd *cobra.Command, o *replay.Options, file, since string) (*replay.Report, error) {
	loaded, err := loadOne(cmd, file)
	if err != nil {
		return nil, err
	}
	if o.Daemon, err = daemonOptions(cmd); err != nil {
		return nil, err
	}
	o.Playbook = loaded.Playbooks[0].Playbook
	o.Query.Since, o.Query.Within, _ = parseSince(since, o.Daemon.Config.Timezone)
	phases := terminal.NewPhases(cmd.ErrOrStderr())
	defer phases.Clear()
	o.Say, o.Progress = phases.Say, phases.Show
	if len(o.Live) > 0 {
		local, err := newPerformer(o.Daemon.Config)
		if err != nil {
			return nil, err
		}
		defer local.Close()
		o.Performer = local
		warnOfNoSandbox(o.Say, "This machine")
		if o.Playbook.Remote() {
			o.Say("A replay ignores runner, so live steps run on this machine, with your rights.")
		}
	}
	return replay.Run(cmd.Context(), *o)
}
