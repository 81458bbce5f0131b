package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon/config"
	"docket/daemon/outside"
)

// needsToken ends the help of each command that acts as any account could.
const needsToken = "\n\nIt needs $CLICKUP_TOKEN, or a config with clickup.token, and never the signing key."

// agentFlag adds --as.
func agentFlag(cmd *cobra.Command, usage string) *string {
	name := new(agentValue)
	cmd.Flags().Var(name, "as", usage)
	return (*string)(name)
}

// agentValue refuses an empty name too, so that an unset variable cannot take the mark off.
type agentValue string

func (a *agentValue) Type() string   { return "name" }
func (a *agentValue) String() string { return string(*a) }

func (a *agentValue) Set(name string) error {
	*a = agentValue(name)
	return outside.CheckAgent(name)
}

func outsideOptions(cmd *cobra.Command, agent string) (outside.Options, error) {
	cfg, err := config.LoadClickUp(configPath(cmd), cmd.Flag("config").Changed)
	progress := func(news string) { cmd.PrintErrln(terminal.Safe(news)) }
	return outside.Options{Config: cfg, Agent: agent, Progress: progress}, err
}

// fromOutside returns the RunE of a command that needs only a token. Agent may be nil.
func fromOutside(agent *string, run func(*cobra.Command, *outside.Client, []string) error) func(*cobra.Command, []string) error {
	return interruptible(func(cmd *cobra.Command, args []string) error {
		if agent == nil {
			agent = new(string)
		}
		o, err := outsideOptions(cmd, *agent)
		if err != nil {
			return err
		}
		return run(cmd, outside.New(o), args)
	})
}

// ticketFirst accepts as many arguments as count does, of which the first is a ticket.
func ticketFirst(count cobra.PositionalArgs) cobra.PositionalArgs {
	return cobra.MatchAll(count, func(_ *cobra.Command, args []string) error {
		_, err := ticketArg(args)
		return err
	})
}

// textOrInput returns an argument, or for - what is on standard input.
func textOrInput(cmd *cobra.Command, arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	const enough = 4 << 20 // for the longest comment that a config allows
	data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), enough))
	if err == nil && len(data) == 0 {
		err = errors.New("standard input is empty, so nothing was written")
	}
	return string(data), err
}

// unlessSignalled returns the error of a command that is meant to be ended by a signal.
func unlessSignalled(cmd *cobra.Command, err error) error {
	if cmd.Context().Err() == nil {
		return err
	}
	return nil
}
