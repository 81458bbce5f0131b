package clickup

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"docket/internal/lazy"
)

type wireTask struct {
	ID, URL, Name, Description, Parent text

	CustomID    text `json:"custom_id"`
	TextContent text `json:"text_content"`
	Markdown    text `json:"markdown_description"`
	TeamID      text `json:"team_id"`
	Created     text `json:"date_created"`
	Updated     text `json:"date_updated"`
	Closed      text `json:"date_closed"`
	Done        text `json:"date_done"`
	Due         text `json:"due_date"`
	Start       text `json:"start_date"`

	Status      wireStatus
	Priority    struct{ Priority text }
	List        wireName
	Locations   []wireName
	Tags        []wireName
	Archived    flag
	Creator     wireUser
	Assignees   []wireUser
	Fields      []wireField `json:"custom_fields"`
	Attachments []wireAttachment
	Checklists  []wireChecklist

	Dependencies []wireDependency
}

// withMarkdown is the parameter without which a description loses the addresses of its links.
const withMarkdown = "include_markdown_description"

type wireName struct{ ID, Name text }

// lacks names what a task is no use without, if w does not have it.
func (w *wireTask) lacks() string {
	switch {
	case w.ID == "":
		return "id"
	case w.Updated.time().IsZero():
		return "date_updated"
	case w.Status.Status == "":
		return "status"
	case w.List.ID == "":
		return "list"
	}
	return ""
}

func (w *wireTask) task() Task {
	t := Task{
		ID: string(w.ID), CustomID: string(w.CustomID), URL: string(w.URL),
		Name: string(w.Name), Description: string(cmp.Or(w.Description, w.TextContent)),
		Parent: string(w.Parent), Priority: string(w.Priority.Priority), Workspace: string(w.TeamID),
		Status:    w.Status.status(),
		List:      List{ID: string(w.List.ID), Name: string(w.List.Name)},
		Archived:  bool(w.Archived),
		Tags:      each(w.Tags, func(tag wireName) string { return string(tag.Name) }),
		Creator:   w.Creator.user(),
		Assignees: each(w.Assignees, wireUser.user),
		Fields:    each(w.Fields, wireField.field),
		Created:   w.Created.time(), Updated: w.Updated.time(), Closed: w.Closed.time(), Done: w.Done.time(),
		Due: w.Due.time(), Start: w.Start.time(),
		Checklists: each(w.Checklists, wireChecklist.checklist), BlockedBy: w.blockers(),
	}
	if strings.Contains(string(w.Markdown), "](") {
		t.Markdown = string(w.Markdown)
	}
	for _, l := range w.Locations {
		if l.ID != "" && l.ID != w.List.ID {
			t.Locations = append(t.Locations, string(l.ID))
		}
	}
	for _, a := range w.Attachments {
		if a.ID != "" && !a.Deleted {
			t.Attachments = append(t.Attachments, a.attachment())
		}
	}
	return t
}

// maxIDLength is not part of taskID, where a counted repeat would cost 2 MB of memory.
const maxIDLength = 64

var (
	taskID  = lazy.Regexp(`^[\pL\d][\pL\d_-]*$`)
	taskURL = lazy.Regexp(`^(?:https?://)?[^/]+/t/(?:\d+/)?([^/?#]+)/?(?:[?#].*)?$`)
	// ClickUp offers its own ids for copying as CU-86abc1234. CU-12 is a custom id.
	copiedID = lazy.Regexp(`^CU-(\d*[a-z][a-z\d]*)$`)
)

// TaskID returns the id in a task's URL, or the id itself. It may be a custom
// id such as OPS-12, which every method takes too.
func TaskID(idOrURL string) (string, error) {
	id := strings.TrimPrefix(strings.TrimSpace(idOrURL), "#")
	id = copiedID.ReplaceAllString(taskURL.ReplaceAllString(id, "$1"), "$1")
	if !taskID.MatchString(id) || utf8.RuneCountInString(id) > maxIDLength {
		return "", fmt.Errorf("%.80q is neither a ticket's id, such as 86abc1234, nor its URL, such as https://app.clickup.com/t/86abc1234", idOrURL)
	}
	return id, nil
}

// onTask returns a call on a task, or on something below it.
func (c *Client) onTask(method, id string, below ...string) call {
	k := call{method: method, path: append([]string{"v2", "task", id}, below...), query: url.Values{}}
	if strings.ContainsAny(id, "-_") { // ClickUp's own ids are letters and digits
		k.query.Set("custom_task_ids", "true")
		k.query.Set("team_id", c.workspace)
	}
	return k
}

// task sends a call whose reply is a task.
func (c *Client) task(ctx context.Context, k call) (Task, error) {
	var reply wireTask
	if err := c.do(ctx, k, &reply); err != nil {
		return Task{}, err
	}
	return reply.whole(k)
}

// whole returns the task in the reply to k, unless it lacks what every task has.
func (w *wireTask) whole(k call) (Task, error) {
	if lacks := w.lacks(); lacks != "" {
		return Task{}, k.unreadable(lacks)
	}
	return w.task(), nil
}

// Task returns a task with its attachments.
func (c *Client) Task(ctx context.Context, id string) (Task, error) {
	return c.task(ctx, c.getTask(id))
}

func (c *Client) getTask(id string) call {
	k := c.onTask(http.MethodGet, id)
	k.query.Set(withMarkdown, "true")
	return k
}

// SetStatus moves a task to the status that ClickUp spells so, and returns the
// task. A status that its list lacks is [ErrStatus].
func (c *Client) SetStatus(ctx context.Context, id, status string) (Task, error) {
	k := c.onTask(http.MethodPut, id)
	k.json = map[string]string{"status": status}
	return c.task(ctx, k)
}

// Assign adds users, by id, to a task's assignees, and returns the task.
func (c *Client) Assign(ctx context.Context, id string, users []string) (Task, error) {
	return c.assign(ctx, id, users, nil)
}

// Unassign is the reverse of [Client.Assign].
func (c *Client) Unassign(ctx context.Context, id string, users []string) (Task, error) {
	return c.assign(ctx, id, nil, users)
}

func (c *Client) assign(ctx context.Context, id string, joining, leaving []string) (Task, error) {
	add, addErr := userNumbers(joining)
	remove, removeErr := userNumbers(leaving)
	if err := cmp.Or(addErr, removeErr); err != nil {
		return Task{}, err
	}
	k := c.onTask(http.MethodPut, id)
	k.json = map[string]change[int64]{"assignees": {Add: add, Rem: remove}}
	return c.task(ctx, k)
}

// DeleteTask moves a task to the trash.
func (c *Client) DeleteTask(ctx context.Context, id string) error {
	return c.do(ctx, c.onTask(http.MethodDelete, id), nil)
}

// Tag adds a tag to a task. ClickUp puts it in lower case, and creates it if need be.
func (c *Client) Tag(ctx context.Context, id, tag string) error {
	return c.do(ctx, c.onTask(http.MethodPost, id, "tag", tag), nil)
}

// Untag removes a tag from a task.
func (c *Client) Untag(ctx context.Context, id, tag string) error {
	return c.do(ctx, c.onTask(http.MethodDelete, id, "tag", tag), nil)
}

// Move makes a list, as [Client.List] returns it, the home of a task. The task
// keeps its status if the list has one of that name. Otherwise a finished task
// stays finished, and any other starts again in the list's open status.
func (c *Client) Move(ctx context.Context, t Task, to List) error {
	type mapping struct {
		From string `json:"source_status_id"`
		To   string `json:"destination_status_id"`
	}
	var body struct {
		Mappings []mapping `json:"status_mappings,omitempty"`
	}
	if _, ok := to.Status(t.Status.Name); !ok {
		body.Mappings = []mapping{{t.Status.ID, counterpart(t.Status, to).ID}}
	}
	path := []string{"v3", "workspaces", c.workspace, "tasks", t.ID, "home_list", to.ID}
	return c.do(ctx, call{method: http.MethodPut, path: path, json: body}, nil)
}

func counterpart(s Status, in List) Status {
	if done, ok := in.StatusOfType(StatusDone); ok && s.Type == StatusDone {
		return done
	}
	kind := StatusOpen
	if s.Type == StatusDone || s.Type == StatusClosed {
		kind = StatusClosed
	}
	match, _ := in.StatusOfType(kind)
	return match
}
