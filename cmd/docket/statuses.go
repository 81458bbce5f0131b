package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon/outside"
)

func statusesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "statuses LIST|TICKET",
		Short: "List the statuses of a list, and which one closes",
		Long:  "List the statuses of a list, or of a ticket's list. Give either by its id or URL." + needsToken,
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = fromOutside(nil, func(cmd *cobra.Command, client *outside.Client, args []string) error {
		board, err := client.Statuses(cmd.Context(), args[0])
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), board)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, s := range board.Statuses {
			notes := []string{s.Type}
			if s.Closes {
				notes = append(notes, "closes the ticket")
			}
			if s.Current {
				notes = append(notes, "the ticket is here")
			}
			fmt.Fprintf(table, "%s\t%s\n", terminal.Safe(s.Name), terminal.Safe(strings.Join(notes, " · ")))
		}
		return table.Flush()
	})
	return cmd
}
