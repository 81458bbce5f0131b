package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/playbooks"
	"docket/playbooks/run"
)

// lastGood returns the version of a file that was on offer when docket last ran.
func (c *Catalog) lastGood(ctx context.Context, file string) (*playbooks.Playbook, error) {
	ref, found := c.home.LastOf(file)
	if !found {
		return nil, home.ErrUnpublished
	}
	return c.unlessWithdrawn(ctx, ref)
}

// unlessWithdrawn returns a published version. One that had been withdrawn stays so. An older
// checkpoint does not list those, and shows it only in that their triggers are not armed.
func (c *Catalog) unlessWithdrawn(ctx context.Context, ref run.Ref) (*playbooks.Playbook, error) {
	p, err := c.Pinned(ctx, ref)
	if err != nil {
		return nil, err
	}
	settings, triggers := c.home.Settings(), p.Triggers()
	armed := func(t playbooks.Trigger) bool {
		return !settings.Triggers[watch.NewLens(ref.Name, t, c.folder.Scope).Key].IsZero()
	}
	if !slices.Contains(settings.Withdrawn, ref.Name) && (len(triggers) == 0 || slices.ContainsFunc(triggers, armed)) {
		return p, nil
	}
	return nil, home.ErrUnpublished
}

// postpone reports a playbook that there is no room to publish, and returns what stands in
// for it, if anything does.
func (c *Catalog) postpone(ctx context.Context, f File) (*playbooks.Playbook, error) {
	c.home.Notify(fmt.Sprintf("The playbook file %s cannot be published yet: %v.", f.Name, clickup.ErrStorage))
	standIn, err := c.lastGood(ctx, f.Name)
	if errors.Is(err, home.ErrUnpublished) {
		return nil, nil
	}
	return standIn, err
}

func (c *Catalog) report(f File, standIn *playbooks.Playbook) {
	refused := []zap.Field{zap.String("file", f.Name)}
	if standIn != nil {
		refused = append(refused, zap.String("inUse", standIn.Ref().Name+" "+standIn.Ref().Version))
	}
	for _, fault := range f.Faults {
		if fault.Warning {
			c.log.Warn(fault.Error())
		} else {
			c.log.Error(fault.Error(), refused...)
		}
	}
	switch {
	case f.Playbook != nil:
	case standIn != nil:
		c.home.Notify(fmt.Sprintf("The playbook file %s is refused. %s\n%s", f.Name, stays(standIn), f.Faults))
	default:
		c.home.Notify(fmt.Sprintf("The playbook file %s is refused. Nobody can start it until this is mended:\n%s", f.Name, f.Faults))
	}
}
