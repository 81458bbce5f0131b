package main

import "github.com/spf13/cobra"

// complete has shells offer files only where a command reads one. cobra adds the
// subcommand that prints the scripts.
func complete(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml") // it fails only for a flag that does not exist
	playbookFiles := cobra.FixedCompletions([]string{"md", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "run", "test", "validate":
			cmd.ValidArgsFunction = playbookFiles
		case "files":
			cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		}
		_ = cmd.MarkFlagFilename("event", "yaml", "yml", "json")
		_ = cmd.MarkFlagFilename("junit", "xml")
		_ = cmd.MarkFlagDirname("playbooks")
	}
}
