package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"
	"mvdan.cc/sh/v3/syntax"

	"docket/daemon/internal/home"
	"docket/playbooks"
	"docket/playbooks/run"
)

// withholds reports whether a version must wait for its cases, or has failed them. One that is
// published stays so, whatever becomes of its cases.
func (c *Catalog) withholds(f File) bool {
	return f.trial != nil && (f.testing || len(f.trial.failures) > 0) &&
		c.folder.Trials.config().Publish.TestsRequired && !slices.Contains(c.home.Versions(), f.Playbook.Ref())
}

// withhold returns what stands in for a version that is withheld, if anything does.
func (c *Catalog) withhold(ctx context.Context, f File) (*playbooks.Playbook, error) {
	standIn, err := c.predecessor(ctx, f)
	if err != nil && !errors.Is(err, home.ErrUnpublished) {
		return nil, err
	}
	ref := f.Playbook.Ref()
	switch {
	case f.testing:
		c.log.Info("playbook waits for its test cases", zap.String("playbook", ref.Name), zap.String("version", ref.Version))
	case standIn != nil:
		c.reportFailures(f, "is not published, because its own tests fail. "+stays(standIn))
	default:
		c.reportFailures(f, "is not published, because its own tests fail. Nobody can start it until they pass.")
	}
	return standIn, nil
}

func stays(standIn *playbooks.Playbook) string {
	return fmt.Sprintf("%s %s stays in use.", standIn.Ref().Name, standIn.Ref().Version)
}

// predecessor returns the version that was on offer in a file's place: from that file, or,
// if the file is new, under its playbook's name.
func (c *Catalog) predecessor(ctx context.Context, f File) (*playbooks.Playbook, error) {
	if p := c.byFile[f.Name]; p != nil {
		return p, nil
	}
	name := f.Playbook.Ref().Name
	if p, offered := c.Current().Named(name); offered {
		return p, nil
	}
	p, err := c.lastGood(ctx, f.Name)
	published := c.home.Versions()
	i := slices.IndexFunc(published, func(r run.Ref) bool { return r.Name == name })
	if errors.Is(err, home.ErrUnpublished) && i >= 0 {
		return c.unlessWithdrawn(ctx, published[i])
	}
	return p, err
}

// reportPublished tells of the failures of a version that is published all the same.
func (c *Catalog) reportPublished(f File) {
	if f.trial != nil && !f.testing && len(f.trial.failures) > 0 {
		c.reportFailures(f, "is in use, although its own tests fail.")
	}
}

// reportFailures says the same in every term, and so the home ticket gets it once.
func (c *Catalog) reportFailures(f File, outcome string) {
	const most = 5
	ref, failures := f.Playbook.Ref(), f.trial.failures
	c.log.Error("test cases fail", zap.String("file", f.Name), zap.String("version", ref.Version), zap.Strings("cases", failures))
	if len(failures) > most {
		failures = append(failures[:most:most], fmt.Sprintf("and %d more", len(failures)-most))
	}
	c.home.Notify(fmt.Sprintf("The playbook %s %s %s\n• %s\nWhoever looks after it can see more in the folder of playbooks, with: docket test %s",
		ref.Name, ref.Version, outcome, strings.Join(failures, "\n• "), shellWord(f.Name)))
}

// shellWord returns a file's name as it can be pasted into a shell.
func shellWord(name string) string {
	if word, err := syntax.Quote(name, syntax.LangPOSIX); err == nil {
		return word
	}
	return name
}
