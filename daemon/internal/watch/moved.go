package watch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/internal/scope"
	"docket/playbooks"
	"docket/playbooks/host"
)

const fading = "~"

// place is the mark of a moved trigger: where a ticket is, as far as the trigger
// tells places apart. The zero value is anywhere else.
type place struct {
	list   string
	status clickup.Status // with its name folded
	fades  bool
}

func (p place) String() string {
	if p == (place{}) {
		return ""
	}
	s := p.list + ":" + string(p.status.Type) + ":" + p.status.Name
	if p.fades {
		return fading + s
	}
	return s
}

func parsePlace(mark string) place {
	mark, fades := strings.CutPrefix(mark, fading)
	list, mark, _ := strings.Cut(mark, ":")
	kind, name, _ := strings.Cut(mark, ":")
	return place{list, clickup.Status{Name: name, Type: clickup.StatusType(kind)}, fades}
}

func (l Lens) namesStatus() bool { return len(l.Trigger.To)+len(l.Trigger.From) > 0 }
func (l Lens) namesList() bool   { return len(l.Trigger.ToList)+len(l.Trigger.FromList) > 0 }

// A trigger that names neither a status nor a list watches both.
func (l Lens) watchesStatus() bool { return l.namesStatus() || !l.namesList() }
func (l Lens) watchesList() bool   { return l.namesList() || !l.namesStatus() }

// namesOnlyStatuses reports whether only tickets in the named statuses have a mark.
func (l Lens) namesOnlyStatuses() bool {
	byType := func(c playbooks.Column) bool { return c.Type != "" }
	return !l.watchesList() && !slices.ContainsFunc(slices.Concat(l.Trigger.To, l.Trigger.From), byType)
}

func matches(columns []playbooks.Column, s clickup.Status) bool {
	return Position(clickup.List{}, s).In(columns...)
}

// Among reports whether a trigger means a list by one of some ids or names.
func Among(list clickup.List, names ...string) bool { return host.Among(scope.View(list), names...) }

// Position returns a list and a status as triggers see them.
func Position(list clickup.List, s clickup.Status) host.Position {
	return host.Position{List: scope.View(list), Status: s.Name, StatusType: string(s.Type)}
}

// marksStatus reports whether the mark of a ticket in a status has that status.
func (l Lens) marksStatus(s clickup.Status) bool {
	return l.watchesStatus() && (!l.namesStatus() || matches(l.Trigger.To, s) || matches(l.Trigger.From, s))
}

func (l Lens) placeOf(t clickup.Task) place {
	var p place
	tr := l.Trigger
	if l.marksStatus(t.Status) {
		p.status = clickup.Status{Name: clickup.Fold(t.Status.Name), Type: t.Status.Type}
	}
	if l.watchesList() && (!l.namesList() || Among(t.List, slices.Concat(tr.ToList, tr.FromList)...)) {
		p.list = t.List.ID
	}
	p.fades = p != place{} && l.watchesStatus() && t.Status.Type == clickup.StatusClosed && !matches(tr.From, t.Status)
	return p
}

// moved fills in an event, and reports whether the ticket has moved at all.
func (l Lens) moved(e *host.Event, was place, row Row, since time.Time) bool {
	now := l.placeOf(row.Task)
	wasIn, _ := l.scope.Known(was.list)

	// A drag always changes date_updated. Without that, the difference is in what
	// we knew: a column was deleted, or the index was behind at the install.
	dragged := was.status.Name != now.status.Name && !row.Updated.Before(since)
	rehomed := was.list != now.list && was.list != row.List.ID && (l.namesList() || was.list != "")

	if !dragged && !rehomed {
		return false
	}
	e.Left, e.Reached = Position(wasIn, was.status), Position(row.List, row.Status)
	e.Left.List.ID = was.list
	e.To, e.ToList, e.FromList = row.Status.Name, row.List.Name, wasIn.Name
	if list, _ := l.scope.Known(cmp.Or(was.list, row.List.ID)); was.status.Name != "" {
		e.From = spelling(list, was.status.Name)
	} else if row.Was != row.Status.Name {
		e.From = row.Was
	}
	return true
}
