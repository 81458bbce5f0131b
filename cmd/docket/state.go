package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon/outside"
	"docket/internal/text"
)

func stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "Keep a script's or an agent's own state on a ticket",
		Long: `Keep values on a ticket, as comments that people can read and the daemon passes over.
The newest value of a key counts, and only members' comments do.` + needsToken,
		Example: "  docket state set 86abc1234 wave 2\n  docket state get 86abc1234 wave",
		Args:    func(*cobra.Command, []string) error { return errors.New("write docket state set, get or list") },
		Run:     func(*cobra.Command, []string) {}, // or cobra would not look at Args
	}
	cmd.AddCommand(stateSetCommand(), stateGetCommand(), stateListCommand())
	return cmd
}

func ticketAndKey(n int) cobra.PositionalArgs {
	return cobra.MatchAll(ticketFirst(cobra.ExactArgs(n)), func(_ *cobra.Command, args []string) error {
		return outside.CheckKey(args[1])
	})
}

func stateSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set TICKET KEY VALUE", Short: "Store text or JSON, or with - what is on standard input", Args: ticketAndKey(3),
		Annotations: map[string]string{takesText: "yes"},
	}
	asJSON, agent := jsonFlag(cmd), agentFlag(cmd, "show the value as that of the agent with this name")
	cmd.RunE = fromOutside(agent, func(cmd *cobra.Command, client *outside.Client, args []string) error {
		value, err := textOrInput(cmd, args[2])
		if err != nil {
			return err
		}
		v, err := client.Set(cmd.Context(), args[0], args[1], value)
		if err != nil || !*asJSON {
			return err
		}
		return printJSON(cmd.OutOrStdout(), valueJSON(v))
	})
	return cmd
}

func stateGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get TICKET KEY", Short: "Print the newest value of a key", Args: ticketAndKey(2),
		Long: `Print the newest value of a key. It exits 1 if there is none, and 3 if that cannot be
told: ClickUp cannot be read, or the comment with the newest value has been edited.`,
	}
	asJSON := jsonFlag(cmd)
	get := fromOutside(nil, func(cmd *cobra.Command, client *outside.Client, args []string) error {
		v, err := client.Get(cmd.Context(), args[0], args[1])
		switch out := cmd.OutOrStdout(); {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(out, valueJSON(v))
		case terminal.Is(out):
			v.Text = safeLines(v.Text, "")
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSuffix(v.Text, "\n"))
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := get(cmd, args)
		if err == nil || errors.Is(err, outside.ErrNoValue) {
			return err
		}
		return exitError{exitOpen, err} // A script must not take this for a fresh start.
	}
	return cmd
}

func stateListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list TICKET", Short: "List the keys with their newest values", Args: ticketFirst(cobra.ExactArgs(1)),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = fromOutside(nil, func(cmd *cobra.Command, client *outside.Client, args []string) error {
		values, problems, err := client.List(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		all, table := []stateJSON{}, tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for _, v := range values {
			all = append(all, valueJSON(v))
			if start := text.Head(text.OneLine(v.Text), 60); !*asJSON {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", terminal.Safe(v.Key), terminal.Safe(start),
					v.At.Format("2006-01-02 15:04 MST"), terminal.Safe(v.By))
			}
		}
		if err = table.Flush(); *asJSON {
			err = printJSON(cmd.OutOrStdout(), all)
		}
		for _, problem := range problems {
			cmd.PrintErrln("docket:", terminal.Safe(problem))
			err = errReported
		}
		return err
	})
	return cmd
}

type stateJSON struct {
	Key     string          `json:"key"`
	Value   json.RawMessage `json:"value"` // as JSON if it is that, and otherwise as a string
	By      string          `json:"by"`
	At      time.Time       `json:"at"`
	Comment string          `json:"comment"`
}

func valueJSON(v outside.Value) stateJSON {
	value := []byte(v.Text)
	if !json.Valid(value) {
		value, _ = json.Marshal(v.Text) // which no string fails
	}
	return stateJSON{v.Key, value, v.By, v.At, v.Comment}
}
