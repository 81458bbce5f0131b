package watch

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/scope"
	"docket/playbooks"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// Lens is what one trigger watches.
type Lens struct {
	// Key names the lens in the checkpoint. It changes when the trigger comes to
	// watch something else, and not with the playbook's version.
	Key     string
	Trigger playbooks.Trigger
	scope   *scope.Scope
}

// NewLens returns the lens for a trigger of the named playbook.
func NewLens(playbook string, t playbooks.Trigger, s *scope.Scope) Lens {
	columns := func(cs []playbooks.Column) (names []string) {
		for _, c := range cs {
			names = append(names, c.Type+":"+clickup.Fold(c.Name))
		}
		return names
	}
	what := fmt.Sprintf("%q", [][]string{
		{playbook, string(t.Type), t.Tag, t.Schedule, t.Timezone, t.List, t.Ticket}, t.Lists, columns(t.To), columns(t.From), t.ToList, t.FromList, t.Fields,
	})
	return Lens{Key: digest(what), Trigger: t, scope: s}
}

// digest is a hash that is short enough to keep for every ticket.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// Lists returns the ids of the lists through which the trigger applies to t.
func (l Lens) Lists(t clickup.Task) []string {
	return slices.DeleteFunc(l.scope.Of(t), func(id string) bool {
		list, _ := l.scope.Known(id)
		return !l.Covers(list)
	})
}

// Covers reports whether the trigger applies in a watched list.
func (l Lens) Covers(list clickup.List) bool { return l.Trigger.Covers(scope.View(list)) }

// Mark returns what the trigger watches of t. It is empty for most tickets.
func (l Lens) Mark(t clickup.Task) string { return l.MarkAfter("", t) }

// MarkAfter is [Lens.Mark] for a ticket that had a mark before. What t does not show,
// such as a field that has been renamed, stays as that had it.
func (l Lens) MarkAfter(before string, t clickup.Task) string {
	switch {
	case !l.Trigger.Compares() || len(l.Lists(t)) == 0:
		return ""
	case l.Trigger.Type == run.OnMoved:
		return l.placeOf(t).String()
	}
	return l.contentOf(before, t)
}

// Presume returns the mark of a ticket for which none is stored. All that
// happened before since is over and done with; fresh says that the ticket was
// created after that, and has not been looked at.
func (l Lens) Presume(t clickup.Task, since time.Time, fresh bool) string {
	mark := l.Mark(t)
	switch {
	case Fades(mark) && t.Closed.Before(since):
		return mark
	case fresh && l.Trigger.Type == run.OnMoved:
		// Nobody can tell a ticket that was created in a column from one that
		// was dragged there before the first poll, so all start in the first.
		list, _ := l.scope.Known(t.List.ID)
		t.Status, _ = list.StatusOfType(clickup.StatusOpen)
		return l.Mark(t)
	}
	return ""
}

// Event returns the event, if it is one, of a ticket's mark having been before.
func (l Lens) Event(before string, row Row, since time.Time) (e host.Event, fires bool) {
	e.Type, e.At, e.Lists = l.Trigger.Type, row.Updated, l.scope.Lists(row.Task)
	after := l.MarkAfter(before, row.Task)
	switch {
	case after == before:
		return e, false
	case l.Trigger.Type == run.OnUpdated:
		l.updated(&e, before, after)
	case !l.moved(&e, parsePlace(before), row, since):
		return e, false
	}
	return e, l.Trigger.Match(e)
}

// Fades reports whether a mark can be forgotten once it is older than the
// overlap. A closed ticket carries the date of its closing, and a workspace has
// too many of them to keep a mark for each.
func Fades(mark string) bool { return strings.HasPrefix(mark, fading) }

// Query returns the query that finds every ticket of a list with a lasting mark.
func (l Lens) Query(list clickup.List) (q clickup.Query, needed bool) {
	q = clickup.Query{Lists: []string{list.ID}, Shared: true}
	t := l.Trigger
	switch {
	case !l.Trigger.Compares() || !l.Covers(list):
		return q, false
	case t.Type == run.OnUpdated && t.Tag != "" && len(t.Fields) == 0:
		q.Tags = clickup.TagSpellings(t.Tag)
	case t.Type == run.OnMoved:
		closed, _ := list.StatusOfType(clickup.StatusClosed)
		q.Open = l.watchesStatus() && !matches(t.From, closed)
		if l.namesOnlyStatuses() {
			for _, c := range slices.Concat(t.To, t.From) {
				q.Statuses = append(q.Statuses, spelling(list, c.Name))
			}
		}
	}
	return q, true
}

// spelling returns the name of a status as ClickUp has it. A ticket that is only
// shared into the list may be in a status that the list itself lacks.
func spelling(list clickup.List, name string) string {
	if s, ok := list.Status(name); ok {
		return s.Name
	}
	return name
}
