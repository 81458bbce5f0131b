package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"docket/daemon"
)

func filesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "files TICKET STEP DIR",
		Short: "Save a step's files",
		Long: `Save the files of a step in a folder, from the latest run on the ticket that has
the step, and print their paths. No file is overwritten. This only reads, and it
also opens the files of confidential runs.`,
		Example: "  docket files 86abc1234 plan ./plan",
	}
	query := stepQuery(cmd, cobra.ExactArgs(3))
	cmd.RunE = interruptible(func(cmd *cobra.Command, args []string) error {
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		saved, err := daemon.SaveFiles(cmd.Context(), o, query(args), args[2])
		if err != nil {
			return err
		}
		for _, f := range saved {
			fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(args[2], f.Name))
		}
		return nil
	})
	return cmd
}
