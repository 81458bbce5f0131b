package worker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"docket/daemon/internal/catalog"
	"docket/daemon/internal/watch"
	"docket/playbooks/host"
	"docket/playbooks/run"
)

// maxRows is how many looks at one ticket wait for a worker that is behind.
const maxRows = 8

// Mail is what a worker has to deal with. The zero value lets it look at the clock.
type Mail struct {
	Rows         []watch.Row
	Firings      []Firing
	ChatCommands []*ChatCommand
	Queries      []Query
	Closed       []string // tickets that it follows, and that are now closed

	Read  bool // read the new comments
	Sweep bool // read back far enough to see the threads of open runs
	Fetch bool // read the ticket itself, and take that for a row
	Wake  bool // let the runs look again

	Likely bool // the change that it is about is most likely a comment

	CancelledBy *run.Person // end the runs without touching the ticket

	results, activities []host.Signal
	reread              bool // read the comments again, unless that has been done
}

// Add joins later mail to m.
func (m *Mail) Add(o Mail) {
	m.Rows = append(m.Rows, o.Rows...)
	if len(m.Rows) > maxRows {
		m.Rows = slices.Delete(m.Rows, maxRows-1, len(m.Rows)-1)
	}
	m.Firings = append(m.Firings, o.Firings...)
	m.ChatCommands = append(m.ChatCommands, o.ChatCommands...)
	m.Queries = append(m.Queries, o.Queries...)
	m.Closed = append(m.Closed, o.Closed...)
	m.results = append(m.results, o.results...)
	if o.activities != nil { // a worker that is behind has no use for older ones
		m.activities = o.activities
	}
	m.Read, m.Sweep, m.reread = m.Read || o.Read, m.Sweep || o.Sweep, m.reread || o.reread
	m.Likely = m.Likely || o.Likely
	m.Fetch, m.Wake, m.CancelledBy = m.Fetch || o.Fetch, m.Wake || o.Wake, cmp.Or(m.CancelledBy, o.CancelledBy)
}

// Firing is a firing of a cron trigger.
type Firing struct {
	Trigger catalog.Trigger
	At      time.Time
}

// Query asks a worker where its runs stand for one person.
type Query struct {
	Who    run.Person
	Except string                // the run that asks
	Answer chan<- []run.Standing // it has room for one
}

func (w *Worker) onQueries(ctx context.Context) error {
	for _, q := range w.todo.Queries {
		if err := w.load(ctx); err != nil {
			return err
		}
		all, err := w.host.Standings(ctx, q.Who, q.Except)
		if err != nil {
			return err
		}
		for i := range all {
			s := &all[i]
			s.Ticket, s.URL = w.id, w.env.Home.Link(w.id)
			if s.Started || s.Reply != "" { // the title can cost a request
				if err := w.ticket.know(ctx, time.Time{}); err != nil {
					return err
				}
				s.Title = w.ticket.Name
			}
		}
		q.Answer <- all
	}
	return nil
}
