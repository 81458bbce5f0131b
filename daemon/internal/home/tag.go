package home

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/statebus"
)

// formerTag marks a home that was reset, so that it is not taken for one that has lost its tag.
const formerTag = "docket-former-home"

// looksLikeHome reports whether a ticket still has the title or the description that
// docket gives its home.
func looksLikeHome(t clickup.Task) bool {
	opening, _, _ := strings.Cut(description, ":")
	return t.Name == Title || strings.Contains(t.Description, opening)
}

// written looks for a home whose tag somebody may have taken off: the newest ticket that
// looks like one and holds a page under our key that counts. It takes a request for every
// 100 tickets in the lists that have changed since a date.
func written(
	ctx context.Context, o Options, since time.Time, counts func(clickup.Task, sheet) bool,
) (home clickup.Task, found bool, _ error) {
	for t, err := range o.Client.Walk(ctx, clickup.Query{Lists: o.Lists, Since: since, Again: o.again(ctx)}) {
		if err != nil {
			return home, false, err
		}
		likely := looksLikeHome(t) || slices.Contains(t.Tags, Tag)
		if !likely || slices.Contains(t.Tags, formerTag) || found && older(t, home) <= 0 {
			continue
		}
		page, err := o.read(ctx, t.ID, time.Time{})
		if errors.Is(err, missing(t.ID)) { // The index may list a spare home that is deleted by now.
			continue
		}
		if err != nil {
			return home, false, err
		}
		if slices.ContainsFunc(sheets(page.Entries), func(s sheet) bool { return counts(t, s) }) {
			home, found = t, true
		}
	}
	return home, found, nil
}

// See takes a look at the home ticket, which may be stale, and has a missing tag put back.
func (h *Home) See(t clickup.Task) {
	if !slices.Contains(t.Tags, Tag) {
		h.checkTag.Store(true)
	}
}

// restoreTag puts the tag back if it is in doubt and turns out to be missing. A home that
// the config names, and that docket did not make, is left without.
func (h *Home) restoreTag(ctx context.Context) error {
	o, now := h.opt, h.opt.Client.Now()
	wanted := o.Ticket == "" || looksLikeHome(h.Task) || slices.Contains(h.Task.Tags, Tag)
	if !wanted || now.Before(h.retagged.Add(o.Settle)) || !h.checkTag.Swap(false) {
		return nil
	}
	ctx = clickup.WithClass(ctx, clickup.Write)
	task, err := o.Client.Task(ctx, h.Task.ID)
	if err == nil && !slices.Contains(task.Tags, Tag) {
		err = o.Client.Tag(ctx, task.ID, Tag)
		h.retagged = o.Client.Now()
		if err == nil || statebus.Passing(err) && !h.retagging {
			h.Notify(fmt.Sprintf("The tag %s was taken off this ticket, and docket is putting it back: it finds its "+
				"home ticket by that tag. No run is affected. (Found at %s UTC.)", Tag, now.UTC().Format(time.DateTime)))
		}
	}
	switch h.retagging = statebus.Passing(err); {
	case h.retagging:
		h.checkTag.Store(true)
	case err != nil && o.Ticket != "":
		return nil // The token may not tag, and the config makes that harmless.
	case err != nil:
		h.Notify(fmt.Sprintf("The tag %s was taken off this ticket, and docket may not put it back. "+
			"Add it again, or set clickup.home to %s.", Tag, h.Task.ID))
	}
	return err
}
