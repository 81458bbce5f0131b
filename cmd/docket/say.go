package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon/outside"
)

func sayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "say TICKET TEXT",
		Short: "Post a comment or a control word, and follow the run that it starts",
		Long: `Post on a ticket, given by its id or URL, and print the comment's id. With - as TEXT,
it is read from standard input.

With --wait, print the run's card instead. It exits 0 if the run succeeds, 1 if the
command is refused or the run ends otherwise, and 3 as soon as the run needs a person,
or if it is still open when the time is up.` + needsToken,
		Example: `  docket say 86abc1234 '!release api' --as ci --wait 30m --json
  docket say 86abc1234 'The build is green'`,
		Annotations: map[string]string{takesText: "yes"},
	}
	asJSON := jsonFlag(cmd)
	agent := agentFlag(cmd, "speak as the agent with this name, which can never approve, revise, reject or skip")
	wait := durationFlag(cmd, "wait", 0, "follow the run for this long")
	patient := cmd.Flags().Bool("patient", false, "with --wait, go on waiting while the run needs a person")
	cmd.Args = cobra.MatchAll(ticketFirst(cobra.MinimumNArgs(2)), func(_ *cobra.Command, args []string) error {
		switch {
		case strings.TrimSpace(strings.Join(args[1:], "")) == "":
			return errors.New("give the text to say, or - to read it from standard input")
		case *patient && *wait == 0:
			return errors.New("--patient needs --wait, which says for how long")
		}
		return nil
	})
	cmd.RunE = fromOutside(agent, func(cmd *cobra.Command, client *outside.Client, args []string) error {
		words, err := textOrInput(cmd, strings.Join(args[1:], " "))
		if err != nil {
			return err
		}
		o, err := client.Say(cmd.Context(), args[0], words, outside.Wait{For: *wait, Patient: *patient})
		switch out := cmd.OutOrStdout(); {
		case err != nil:
		case *asJSON:
			err = printJSON(out, o)
		case o.State == outside.Posted:
			fmt.Fprintln(out, o.Comment)
		case o.Text != "":
			fmt.Fprintln(out, safeLines(o.Text, ""))
			if o.Output != nil {
				fmt.Fprintln(out, "Output:", terminal.Safe(string(o.Output)))
			}
			if !o.Verified {
				fmt.Fprintln(out, "(not verified: that takes the signing key)")
			}
		}
		if err != nil {
			return err
		}
		if o.Note != "" {
			cmd.PrintErrln("docket:", terminal.Safe(o.Note))
		}
		return verdict(o)
	})
	return cmd
}

// verdict returns the error, and with it the exit status, that an outcome calls for.
func verdict(o outside.Outcome) error {
	switch {
	case o.Good():
		return nil
	case o.State == outside.Refused:
		return errors.New("the command was refused")
	case o.State == outside.Unanswered:
		return exitError{exitOpen, errReported}
	case o.Needs != "":
		return exitError{exitOpen, fmt.Errorf("run %d needs a person: %s", o.Run, terminal.Safe(o.URL))}
	case o.Open():
		return exitError{exitOpen, fmt.Errorf("run %d is still open: %s", o.Run, terminal.Safe(o.URL))}
	}
	return fmt.Errorf("run %d has ended as %s: %s", o.Run, o.State, terminal.Safe(o.URL))
}
