package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/cmd/docket/internal/validate"
	"docket/playbooks"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run one playbook on this machine, with the terminal as its ticket",
		Long: `Run one playbook on this machine. Its scripts and requests are real; its ticket
is simulated, and nothing is sent to ClickUp. Type !approve and the other control
words here, or pipe them in, one to a line. Ctrl-C cancels the run.

It exits 0 if the run succeeds, and otherwise 1.`,
		Example: `  docket run playbooks/release.yaml --input service=api
  echo '!approve' | docket run playbooks/release.yaml --event moved.yaml --json`,
	}
	asJSON := jsonFlag(cmd)
	inputs := cmd.Flags().StringArray("input", nil, "one `key=value` of the run's input; repeat it for more")
	event := cmd.Flags().String("event", "", "a YAML or JSON `file` with the event that starts the run, and its ticket")
	dryRun := cmd.Flags().Bool("dry-run", false, "execute the read-only steps, and describe the others")
	cmd.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error { return addInputs(new(memory.Given), *inputs) })
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		loaded, err := loadOne(cmd, args[0])
		if err != nil {
			return err
		}
		given, err := readGiven(loaded.Playbooks[0].Playbook, *event)
		if err != nil {
			return err
		} else if given.Input["specversion"] != nil && len(*inputs) > 0 {
			return fmt.Errorf("%s is the pipeline's whole event, so --input cannot add to it; put the values into that file", *event)
		}
		_ = addInputs(&given, *inputs) // Args has checked them
		given.DryRun = given.DryRun || *dryRun
		if given.Comment == "" && given.Event.Type == "" {
			given.Event.Text = "docket run"
		}
		return runFile(cmd, loaded, given, *asJSON)
	}
	return cmd
}

func readGiven(p *playbooks.Playbook, file string) (memory.Given, error) {
	if file == "" {
		return memory.Given{}, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return memory.Given{}, fmt.Errorf("cannot read the event: %w", err)
	}
	given, faults := p.ParseGiven(file, data)
	if faults.Failed() {
		return given, faults
	}
	return given, nil
}

func addInputs(given *memory.Given, pairs []string) error {
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return fmt.Errorf("--input %q has no key and value; write it as --input service=api", pair)
		}
		if given.Input == nil {
			given.Input = map[string]any{}
		}
		given.Input[key] = value
	}
	return nil
}

func loadOne(cmd *cobra.Command, file string) (loaded validate.Report, _ error) {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return loaded, fmt.Errorf("%s is a folder; name the file of one playbook", file)
	}
	if loaded = loadOffline(cmd, []string{file}); loaded.Faults.Failed() {
		return loaded, loaded.Faults
	} else if loaded.Config == file {
		return loaded, fmt.Errorf("%s is a config; name the file of one playbook", file)
	}
	return loaded, nil
}

func runFile(cmd *cobra.Command, loaded validate.Report, given memory.Given, asJSON bool) error {
	local, err := newPerformer(loaded.Settings)
	if err != nil {
		return err
	}
	defer local.Close()
	warnOfNoSandbox(func(line string) { cmd.PrintErrln("docket:", line) }, "this machine")
	if loaded.Playbooks[0].Playbook.Remote() {
		cmd.PrintErrln("docket: docket run ignores runner, so all steps run on this machine, with your rights")
	}

	session := terminal.Session{Playbook: loaded.Playbooks[0].Playbook, Config: loaded.Settings, Performer: local, In: cmd.InOrStdin(), Out: cmd.OutOrStdout()}
	if asJSON {
		session.Out = cmd.ErrOrStderr()
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, stopSignals...)
	defer signal.Stop(interrupts)
	session.Interrupts = interrupts
	outcome, err := session.Run(cmd.Context(), given)
	if asJSON && outcome.State != "" {
		err = errors.Join(err, printJSON(cmd.OutOrStdout(), outcome))
	}
	if err == nil && outcome.State != run.Succeeded {
		return errReported
	}
	return err
}
