package main

import (
	"github.com/spf13/cobra"

	"docket/daemon"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs TICKET [STEP]",
		Short: "Print a step's stored log",
		Long: `Print the log of a step, from the latest run on the ticket that has the step.
Without one, print that of the step where the latest run stopped. This only reads,
and it also opens the logs of confidential runs.`,
		Example: "  docket logs 86abc1234 deploy | less",
	}
	query := stepQuery(cmd, cobra.RangeArgs(1, 2))
	cmd.RunE = interruptible(func(cmd *cobra.Command, args []string) error {
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		remark, err := daemon.Log(cmd.Context(), o, query(args), cmd.OutOrStdout())
		if remark != "" {
			cmd.PrintErrln("docket:", remark)
		}
		return err
	})
	return cmd
}

// stepQuery sets a command up to take a ticket and a step, and returns how to read them.
func stepQuery(cmd *cobra.Command, count cobra.PositionalArgs) func(args []string) daemon.StepQuery {
	number := cmd.Flags().Uint16("run", 0, "the run's `number`, if it is not the latest")
	cmd.Args = ticketFirst(count)
	return func(args []string) daemon.StepQuery {
		ticket, _ := ticketArg(args) // Args has checked it.
		q := daemon.StepQuery{Ticket: ticket, Run: int(*number)}
		if len(args) > 1 {
			q.Step = args[1]
		}
		return q
	}
}
