package main

import (
	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/validate"
	"docket/daemon/config"
	"docket/playbooks"
)

// loadOffline loads playbooks for test and run, which need neither config nor secrets.
func loadOffline(cmd *cobra.Command, paths []string) validate.Report {
	return validate.Load(configPath(cmd), cmd.Flag("config").Changed, paths)
}

// warnOfNoSandbox says so if read-only steps would not be confined. The line begins with
// subject, which names this machine.
func warnOfNoSandbox(say func(line string), subject string) {
	if _, err := playbooks.Sandbox(); err != nil {
		say(subject + " has no sandbox, so read-only is not enforced: " + err.Error())
	}
}

// newPerformer returns what executes steps for test and run. It must be closed.
func newPerformer(cfg *config.Config) (*playbooks.Local, error) {
	return playbooks.NewLocal(playbooks.LocalOptions{Hide: cfg.Hidden(), Services: cfg.Services, Redact: playbooks.NewRedactor(cfg.Sensitive()...).String})
}
