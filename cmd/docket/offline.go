package main

import (
	"slices"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/validate"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/strict"
)

// loadOffline loads playbooks for test and run, which need neither config nor
// secrets. The report keeps only the faults that are more than warnings.
//
// Playbooks that do not load with this folder's config may belong to another.
func loadOffline(cmd *cobra.Command, paths []string) validate.Report {
	named := cmd.Flag("config").Changed
	report := validate.Check(configPath(cmd), named, paths)
	if own := validate.OwnConfig(paths); report.Faults.Failed() && !named && own != "" {
		if other := validate.Check(own, true, paths); !other.Faults.Failed() {
			report = other
		}
	}
	report.Faults = slices.DeleteFunc(report.Faults, func(f strict.Fault) bool { return f.Warning })
	return report
}

// newPerformer returns what executes steps for test and run. It must be closed.
func newPerformer(cfg *config.Config) (*playbooks.Local, error) {
	return playbooks.NewLocal(playbooks.LocalOptions{Hide: cfg.Hidden(), Services: cfg.Services, Redact: playbooks.NewRedactor(cfg.Sensitive()...).String})
}
