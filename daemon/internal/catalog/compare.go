package catalog

import (
	"time"

	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/times"
	"docket/playbooks/host"
	"docket/statebus"
)

// Difference is how a row differs from what docket knew.
type Difference struct {
	Look    statebus.Look // the row, through every trigger
	Changed []Change
}

// Change is a difference in what one trigger watches.
type Change struct {
	Trigger
	Event host.Event
	Fires bool
	Known time.Time // when the ticket was last known to be otherwise
}

// Compare holds a row against the checkpoint and, where they are newer, against the
// records of a ledger: after a crash, a run may be recorded and its cause not.
func (c *Catalog) Compare(row watch.Row, entry home.Entry, ledger *statebus.Ledger) Difference {
	read := times.Later(row.Read, row.Updated).UTC().Truncate(time.Millisecond)
	d := Difference{Look: statebus.Look{Updated: row.Updated.UTC(), Read: read}}
	if row.ID == c.home.Task.ID || row.Updated.Before(entry.Primed) {
		return d
	}
	settings, horizon := c.home.Settings(), c.home.Horizon(entry)
	row.Status = settings.Layouts[row.List.ID].Current(row.Status)
	for _, t := range c.Current().Triggers {
		if !t.Trigger.Compares() {
			continue
		}
		armed := Since(settings, t, row.Task)
		was, since := entry.Look, times.Later(armed, horizon)
		stored := was.Marks[t.Key]
		if ledger != nil {
			if seen := ledger.Seen(t.Name()); seen.Compare(was) > 0 && !seen.Read.Before(since) {
				was = seen
			}
		}
		before, doubted := watch.CutDoubt(was.Marks[t.Key])
		looked := times.Later(was.Read, armed)
		if before == "" {
			before = t.Presume(row.Task, since, was.Read.IsZero() && !row.Created.Before(since))
			looked = read // what is presumed has today's names
		}
		before = t.Revise(before, doubted, looked, row, settings.Layouts)
		mark := t.MarkAfter(before, row.Task)
		if mark != "" {
			if d.Look.Marks == nil {
				d.Look.Marks = map[string]string{}
			}
			d.Look.Marks[t.Key] = mark
		}
		if row.Updated.Before(was.Updated) || mark != before && !c.surelyAfter(row, was) {
			return Difference{}
		}
		if mark != before || mark != stored && (stored != "" || !watch.Fades(mark) || !row.Closed.Before(since)) {
			event, fires := t.Event(before, row, since)
			if event.At.Before(since) {
				event.At = d.Look.Read // the change has left date_updated alone
			}
			d.Changed = append(d.Changed, Change{t, event, fires, times.Later(was.Read, since)})
		}
	}
	return d
}

// surelyAfter reports whether a row that is not older than a look shows a later
// state. Some changes leave date_updated alone, so with equal dates only a row
// that was read long after the look is sure not to come from a lagging index.
func (c *Catalog) surelyAfter(row watch.Row, look statebus.Look) bool {
	return row.Updated.After(look.Updated) || row.Read.Sub(look.Read) > c.home.Overlap()
}
