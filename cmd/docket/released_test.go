package main

import (
	"encoding/json"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"docket/internal/released"
	"docket/playbooks"
	"docket/statebus/command"
)

// TestReleased holds the commands, flags, control words and playbook keys.
func TestReleased(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	today := append(usages(root), released.Keys(t, "playbook", json.RawMessage(playbooks.Schema()))...)
	for _, word := range command.Words() {
		today = append(today, "!"+word.Name)
	}
	released.Keep(t, today)
}

func usages(cmd *cobra.Command) []string {
	cmd.InitDefaultVersionFlag()
	lines := []string{cmd.CommandPath()}
	add := func(f *pflag.Flag) {
		lines = append(lines, cmd.CommandPath()+" --"+f.Name+" "+f.Value.Type())
		if f.Shorthand != "" {
			lines = append(lines, cmd.CommandPath()+" -"+f.Shorthand+" is --"+f.Name)
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	for _, sub := range cmd.Commands() {
		lines = append(lines, usages(sub)...)
	}
	return lines
}
