// Docket runs playbooks from ClickUp tickets and keeps its state in their
// comments. This package only reads flags and prints: each subcommand has one
// file, and the work is done by the packages that it calls.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks/strict"
)

const (
	exitFailure = 1
	exitUsage   = 2
	exitOpen    = 3 // the outcome is not known yet, or needs a person
)

// exitError is an error that calls for another status than exitFailure.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

// errReported is the error of a command that has already said what is wrong.
var errReported = errors.New("failed")

var stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

func main() {
	understood := false
	root := rootCommand()
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(shieldText(root, os.Args[1:]))
	cmd, err := root.ExecuteC()
	var faults strict.Faults
	switch {
	case err == nil:
		return
	case !understood:
		fmt.Fprintf(os.Stderr, "docket: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		os.Exit(exitUsage)
	case errors.As(err, &faults):
		fmt.Fprintln(os.Stderr, err) // editors find file:line:col at the start of a line
	case !errors.Is(err, errReported):
		fmt.Fprintln(os.Stderr, "docket:", err)
	}
	if e, ok := errors.AsType[exitError](err); ok {
		os.Exit(e.status)
	}
	os.Exit(exitFailure)
}

// plainFlagError words a number that cannot be read without the name of Go's parser.
func plainFlagError(_ *cobra.Command, err error) error {
	bad, ok := errors.AsType[*strconv.NumError](err)
	if !ok || bad.Func == "ParseBool" {
		return err
	}
	want := "a whole number, such as 20"
	if bad.Func == "ParseFloat" {
		want = "a number, such as 0.9"
	}
	return errors.New(strings.TrimSuffix(err.Error(), bad.Error()) + "write " + want)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "docket",
		Short:         "Run playbooks from ClickUp tickets",
		Long:          "docket runs playbooks from ClickUp tickets and keeps all of its state in their comments.\nTo see it work without an account, run: docket demo",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("docket {{.Version}}\n")
	root.SetFlagErrorFunc(plainFlagError)
	root.PersistentFlags().String("config", "docket.yaml", "the config `file`")
	root.AddCommand(
		busCommand(), compareCommand(), demoCommand(), doctorCommand(), filesCommand(), initCommand(), inspectCommand(), jobCommand(),
		loginCommand(), logsCommand(), runCommand(), runsCommand(), serveCommand(), showCommand(), testCommand(), validateCommand(), versionCommand(),
		mcpCommand(), recordCommand(), replayCommand(), sayCommand(), stateCommand(), statusesCommand(),
	)
	complete(root)
	return root
}

// interruptible makes a signal end the command's context, so that it can clean up.
func interruptible(run func(*cobra.Command, []string) error, more ...os.Signal) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), slices.Concat(stopSignals, more)...)
		defer stop()
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if err != nil && ctx.Err() != nil {
			return errors.New("interrupted")
		}
		return err
	}
}

// stoppable is interruptible for a command that reports what it has when a signal ends its
// context. It then fails, whatever it found. A second signal ends the process.
func stoppable(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return interruptible(func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		defer context.AfterFunc(ctx, func() { signal.Reset(stopSignals...) })()
		return cmp.Or(run(cmd, args), ctx.Err())
	})
}

func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

// daemonOptions loads the config for a command that talks to ClickUp.
func daemonOptions(cmd *cobra.Command) (daemon.Options, error) {
	cfg, err := config.Load(configPath(cmd))
	return daemon.Options{Config: cfg, Log: zap.NewNop(), Version: version()}, err
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

func printJSON[T any](w io.Writer, v T) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(v)
}
