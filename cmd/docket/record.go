package main

import (
	"bytes"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/replay"
	"docket/cmd/docket/internal/terminal"
	"docket/playbooks"
	"docket/playbooks/strict"
)

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record TICKET",
		Short: "Print a real run as a test case",
		Long: `Print the latest run on a ticket as a list with one test case, to put under the
tests of its playbook. Outputs become mocks, and people's answers become turns.
Names and mail addresses are replaced with example ones, and secrets are left out.

It only reads from ClickUp, and leaves half of the quota.`,
		Example: "  docket record 86abc1234 --run 2 > case.yaml",
	}
	query := stepQuery(cmd, cobra.ExactArgs(1))
	confidential := cmd.Flags().Bool("confidential", false, "print the run even if it is confidential")
	cmd.RunE = interruptible(func(cmd *cobra.Command, args []string) error {
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		q, progress := query(args), terminal.NewProgress(cmd.ErrOrStderr(), "Reading tickets")
		progress.Show(0, 1)
		recorded, remarks, err := replay.Record(cmd.Context(), o, q.Ticket, q.Run, *confidential)
		progress.Clear()
		var text bytes.Buffer
		if err == nil {
			err = playbooks.PrintCases(&text, recorded)
		}
		if err != nil {
			return err
		}
		if text.Len() > strict.MaxSize/2 {
			remarks = append(remarks, "The case is large, and a playbook's file may have 1 MiB. Shorten the outputs of its mocks.")
		}
		for _, remark := range remarks {
			cmd.PrintErrln(terminal.Safe(remark))
		}
		_, err = text.WriteTo(cmd.OutOrStdout())
		return err
	})
	return cmd
}
