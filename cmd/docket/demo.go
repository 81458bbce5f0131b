package main

import (
	"errors"
	"math"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/board"
	"docket/cmd/docket/internal/demo"
	"docket/daemon/config"
)

func demoCommand() *cobra.Command {
	var o board.Options
	var onBoard bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a release survive kill -9, or try docket by hand, with no account",
		Long: `Play a release on a simulated ClickUp: a real daemon runs it, is killed in the
middle, and a second one finishes it from the ticket's comments alone.

With --board, serve a page on this machine that stands in for ClickUp and Teams,
on which to try the shipped playbooks or your own. With --config, it takes groups,
providers and agents from that file, and ClickUp and Teams are still simulated.

It needs no account and no config, and removes everything that it creates.`,
		Example: "  docket demo\n  docket demo --board\n  docket demo --board --playbooks ./playbooks\n  docket demo --board --config docket.yaml",
		Args: cobra.MatchAll(cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
			if o.Port < 0 || o.Port > math.MaxUint16 {
				return errors.New("--port must be from 1 to 65535")
			}
			if !slices.Contains([]config.State{"", config.StateText, config.StateLink}, o.State) {
				return errors.New("--state must be text or link")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&onBoard, "board", false, "stay up, and serve a board to try by hand")
	cmd.Flags().StringVar(&o.Playbooks, "playbooks", "", "try the playbooks in this `folder` on the board; their scripts really run")
	cmd.Flags().IntVar(&o.Port, "port", 0, "the board's `port` on 127.0.0.1 (default any that is free)")
	cmd.Flags().StringVar((*string)(&o.State), "state", "", "write records on the board as `text` or as a link (default: clickup.state)")
	cobra.CheckErr(cmd.MarkFlagDirname("playbooks"))
	cmd.RunE = interruptible(func(cmd *cobra.Command, _ []string) error {
		if onBoard || o != (board.Options{}) {
			if cmd.Flag("config").Changed {
				o.Config = configPath(cmd)
			}
			return board.Serve(cmd.Context(), o, cmd.OutOrStdout())
		}
		return demo.Play(cmd.Context(), cmd.OutOrStdout())
	}, syscall.SIGHUP, syscall.SIGPIPE) // it also cleans up when its reader goes away
	return cmd
}
