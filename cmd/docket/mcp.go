package main

import (
	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/mcpserver"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer docket to an agent, as an MCP server on standard input and output",
		Long: `Let an agent list, start, follow, answer and cancel runs, keep its own state, and
validate playbooks. All that it posts is marked as an agent's, so it can never approve.` + needsToken,
		Example: "  claude mcp add docket -- docket mcp",
		Args:    cobra.NoArgs,
	}
	agent := agentFlag(cmd, "the agent's name on tickets (default: what the MCP client calls itself)")
	cmd.RunE = interruptible(func(cmd *cobra.Command, _ []string) error {
		o, err := outsideOptions(cmd, *agent)
		if err != nil {
			return err
		}
		return unlessSignalled(cmd, mcpserver.Serve(cmd.Context(), o, version()))
	})
	return cmd
}
