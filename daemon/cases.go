package daemon

import (
	"context"

	"docket/daemon/config"
	"docket/daemon/internal/catalog"
	"docket/playbooks"
)

// FailingCases plays a playbook's cases as [Run] does before it publishes a version, and returns
// a line for each that does not pass.
func FailingCases(ctx context.Context, p *playbooks.Playbook, c *config.Config) []string {
	return catalog.Failures(ctx, p, c)
}
