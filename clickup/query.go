package clickup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

const (
	taskPage = 100
	// maxListFilter keeps a query's URL near 3 KB, which any gateway takes.
	maxListFilter = 100
)

// Query selects tasks. Within one filter any value matches. Closed tasks and
// subtasks are included, archived tasks are not.
type Query struct {
	Lists, Statuses, Tags []string
	Assignees             []string  // user ids
	Since                 time.Time // updated then or later
	Page                  int       // from 0
	Open                  bool      // leave out closed tasks

	// Latest has [Client.Tasks] list the newest update first. Such a page has no use for Next.
	Latest bool
	// Shared makes [Client.Walk] ask the one list in Lists itself, which also
	// finds the tasks whose home is elsewhere.
	Shared bool
	// Archived selects the archived tasks in place of the others. It needs Shared, since
	// only a list can be asked for them.
	Archived bool
	// Odd, if set, is told of each row that [Client.Walk] cannot read.
	Odd func(error)
	// Again, if set, says whether [Client.Walk] repeats a request that failed.
	Again func(error) bool
}

// Page is one reply to a query, oldest update first. Only Last says that there
// is no more: a page may be short, or even empty, before the end.
type Page struct {
	Tasks []Task
	Last  bool
	Next  time.Time // a Since that skips most of this page and nothing after it; zero if it had no rows
	Odd   []error   // rows that could not be read at all

	rows int // as sent
}

// Tasks returns one page of the workspace's tasks, without their attachments.
// Whether Lists matches a task whose home is another list is not known.
//
// How many lists one query may name is not known either. With too many, the
// client asks for all lists and filters the page itself; finding that out may
// cost a second request, once.
func (c *Client) Tasks(ctx context.Context, q Query) (Page, error) {
	k := q.call("v2", "team", c.workspace, "task")
	lists := int64(len(q.Lists))
	if lists <= c.listLimit.Load() {
		k.query["list_ids[]"] = q.Lists
		page, err := c.page(ctx, k, q)
		if lists < 2 || !tooLong(err) {
			return page, err
		}
		k.query.Del("list_ids[]")
	}
	page, err := c.page(ctx, k, q)
	if err != nil {
		return Page{}, err
	}
	c.listLimit.Store(min(c.listLimit.Load(), lists-1))
	wanted := func(list string) bool { return slices.Contains(q.Lists, list) }
	page.Tasks = slices.DeleteFunc(page.Tasks, func(t Task) bool {
		return !wanted(t.List.ID) && !slices.ContainsFunc(t.Locations, wanted)
	})
	return page, nil
}

func tooLong(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Status == http.StatusBadRequest || e.Status == http.StatusRequestURITooLong ||
		e.Status == http.StatusRequestHeaderFieldsTooLarge)
}

// ListTasks is like [Client.Tasks] for one list, and includes the tasks whose
// home is elsewhere. It ignores q.Lists.
func (c *Client) ListTasks(ctx context.Context, list string, q Query) (Page, error) {
	k := q.call("v2", "list", list, "task")
	k.query.Set("include_timl", "true")
	if q.Archived {
		k.query.Set("archived", "true")
	}
	return c.page(ctx, k, q)
}

func (q Query) call(path ...string) call {
	k := get(path...)
	k.timeout = slowTimeout
	k.query = url.Values{
		"order_by": {"updated"}, "reverse": {strconv.FormatBool(!q.Latest)}, "subtasks": {"true"},
		"include_closed": {strconv.FormatBool(!q.Open)},
		"page":           {strconv.Itoa(q.Page)},
		"statuses[]":     q.Statuses,
		"tags[]":         q.Tags,
		"assignees[]":    q.Assignees,

		withMarkdown: {"true"},
	}
	if q.Since.UnixMilli() > 0 {
		// The spec says that the filter is >, and users report >=.
		k.query.Set("date_updated_gt", millis(q.Since.Add(-time.Millisecond)))
	}
	return k
}

func (c *Client) page(ctx context.Context, k call, q Query) (Page, error) {
	var reply struct {
		Tasks []json.RawMessage
		Last  flag `json:"last_page"`
	}
	if err := c.do(ctx, k, &reply); err != nil {
		return Page{}, err
	}
	if reply.Tasks == nil {
		return Page{}, k.unreadable("tasks")
	}
	p := Page{rows: len(reply.Tasks), Last: bool(reply.Last) || len(reply.Tasks) == 0}
	for _, row := range reply.Tasks {
		var w wireTask
		if err := decode(row, &w); err != nil || w.lacks() != "" {
			p.Odd = append(p.Odd, fmt.Errorf("task %.40q has no readable %s", w.ID, w.lacks()))
			continue
		}
		p.Tasks = append(p.Tasks, w.task())
	}
	if n := len(p.Tasks); n > 0 {
		// An index that lags may put a row in its old place with its new date, so
		// the last row alone is not trusted.
		byDate := func(a, b Task) int { return a.Updated.Compare(b.Updated) }
		p.Next = slices.MinFunc(p.Tasks[max(n-3, 0):], byDate).Updated
	}
	p.Tasks = slices.DeleteFunc(p.Tasks, func(t Task) bool { return t.Updated.UnixMilli() < q.Since.UnixMilli() })
	return p, nil
}

// Walk yields every task that q selects, on the whole oldest update first, and
// ends with the first error. A task that changes meanwhile may come again.
// It ignores q.Page.
//
// ClickUp pages by offset, so each task that changes during a walk pulls another
// onto a page that has been read. Walk therefore moves Since and asks for page 0.
func (c *Client) Walk(ctx context.Context, q Query) iter.Seq2[Task, error] {
	return func(yield func(Task, error) bool) {
		if q.Shared && len(q.Lists) != 1 {
			yield(Task{}, errors.New("a walk with shared tasks takes exactly one list"))
			return
		}
		w := walk{client: c, query: q, yield: yield, seen: map[string]time.Time{}}
		for w.advance(ctx) {
		}
	}
}

type walk struct {
	client *Client
	query  Query
	yield  func(Task, error) bool
	seen   map[string]time.Time // the tasks yielded with a date that Since still covers
}

// advance reads until Since can move, moves it, and reports whether to go on.
//
// Where a whole page shares one date there is no way round offsets. Rows only
// slip towards the front, so reading those pages once more, backwards, meets
// every row that the way forward missed.
func (w *walk) advance(ctx context.Context) bool {
	n := 0
	p, ok := w.read(ctx, n)
	for ok && !p.Last && (p.rows < taskPage/2 || !p.Next.After(w.query.Since)) {
		n++
		p, ok = w.read(ctx, n)
	}
	if p.rows == 0 {
		n-- // nothing can have slipped off a page that is past the end
	}
	for n--; ok && n >= 0; n-- {
		_, ok = w.read(ctx, n)
	}
	w.query.Since = p.Next
	maps.DeleteFunc(w.seen, func(_ string, updated time.Time) bool { return updated.Before(p.Next) })
	return ok && !p.Last
}

// read yields what is new on page n.
func (w *walk) read(ctx context.Context, n int) (Page, bool) {
	p, err := w.fetch(ctx, n)
	for err != nil && w.query.Again != nil && w.query.Again(err) {
		p, err = w.fetch(ctx, n)
	}
	if err != nil {
		w.yield(Task{}, err)
		return p, false
	}
	for _, odd := range p.Odd {
		if w.query.Odd != nil {
			w.query.Odd(odd)
		}
	}
	for _, t := range p.Tasks {
		if t.Updated.After(w.seen[t.ID]) {
			w.seen[t.ID] = t.Updated
			if !w.yield(t, nil) {
				return p, false
			}
		}
	}
	return p, true
}

func (w *walk) fetch(ctx context.Context, n int) (Page, error) {
	q := w.query
	q.Page = n
	if q.Shared {
		return w.client.ListTasks(ctx, q.Lists[0], q)
	}
	return w.client.Tasks(ctx, q)
}
