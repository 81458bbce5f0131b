package doctor

import (
	"context"
	"fmt"
	"slices"

	"docket/daemon"
)

// cases says which playbooks fail their own cases, and what docket does with them.
func (e *exam) cases(ctx context.Context) {
	for _, f := range e.files {
		failures := daemon.FailingCases(ctx, f.Playbook, e.cfg)
		if len(failures) == 0 || ctx.Err() != nil {
			continue
		}
		fix := "mend the playbook or its cases; docket test " + f.Path + " shows them all"
		if e.cfg.Publish.TestsRequired && !slices.Contains(e.home.Published, f.Playbook.Ref()) {
			e.fail(fmt.Sprintf("%s is not published, because the case %s", f.Path, failures[0]), fix)
		} else {
			e.warn(fmt.Sprintf("%s is used, although the case %s", f.Path, failures[0]), fix)
		}
	}
}
