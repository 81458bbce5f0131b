package clickup

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"docket/internal/sorting"
)

const commentPage = 25

type wireComment struct {
	ID, Date text
	User     wireUser
	Blocks   []wireBlock     `json:"comment"`
	Text     json.RawMessage `json:"comment_text"` // read only if there are no blocks
	Replies  text            `json:"reply_count"`
}

func (w wireComment) comment() Comment {
	body := readBlocks(w.Blocks)
	if len(w.Blocks) == 0 { // comment_text loses quotes, code and the place of mentions
		if plain := as[text](w.Text); plain != "" {
			body = Text(strings.TrimSuffix(string(plain), "\n"))
		}
	}
	return Comment{
		ID: string(w.ID), Date: w.Date.time(), Author: w.User.user(), Body: body, Files: fileNames(w.Blocks),
		Replies: int(w.Replies.int()),
	}
}

// comments sends a call whose reply lists comments. It returns those that have
// an id and a date, and how many were sent.
func (c *Client) comments(ctx context.Context, k call) (comments []Comment, rows int, err error) {
	var reply struct{ Comments []wireComment }
	if err := c.do(ctx, k, &reply); err != nil {
		return nil, 0, err
	}
	if reply.Comments == nil {
		return nil, 0, k.unreadable("comments")
	}
	comments = slices.DeleteFunc(each(reply.Comments, wireComment.comment), func(c Comment) bool {
		return c.ID == "" || c.Date.IsZero()
	})
	return comments, len(reply.Comments), nil
}

// Comments returns one page of a task's top-level comments, newest first. If
// more is true the page is not empty, and its last comment's [Comment.Cursor]
// leads to the next, which may be.
func (c *Client) Comments(ctx context.Context, task string, before Cursor) (page []Comment, more bool, err error) {
	k := c.onTask(http.MethodGet, task, "comment")
	if before.ID != "" {
		k.query.Set("start", millis(before.Date))
		k.query.Set("start_id", before.ID)
	}
	page, rows, err := c.comments(ctx, k)
	if err != nil {
		return nil, false, err
	}
	page = slices.DeleteFunc(page, func(c Comment) bool { return c.ID == before.ID })
	more = rows >= commentPage
	if more && len(page) == 0 {
		return nil, false, k.unreadable("comment with an id and a date")
	}
	return page, more, nil
}

// Replies returns the thread under a comment, oldest first.
func (c *Client) Replies(ctx context.Context, comment string) ([]Comment, error) {
	replies, _, err := c.comments(ctx, get("v2", "comment", comment, "reply"))
	replies = slices.DeleteFunc(replies, func(c Comment) bool { return c.ID == comment })
	sorting.Sort(replies, Comment.Compare)
	return replies, err
}

// Compare orders comments by their dates, and those of one date by their ids, which count up.
func (c Comment) Compare(d Comment) int {
	return cmp.Or(c.Date.Compare(d.Date), cmp.Compare(len(c.ID), len(d.ID)), cmp.Compare(c.ID, d.ID))
}

// Post adds a comment to a task, which notifies its assignees and watchers.
// The result has no Author.
func (c *Client) Post(ctx context.Context, task string, body Body) (Comment, error) {
	k := c.onTask(http.MethodPost, task, "comment")
	k.json = struct {
		Blocks    []block `json:"comment"`
		NotifyAll bool    `json:"notify_all"`
	}{Blocks: writeBlocks(body)}
	var reply struct{ ID, Date text }
	if err := c.do(ctx, k, &reply); err != nil {
		return Comment{}, err
	}
	if reply.ID == "" || reply.Date.time().IsZero() {
		return Comment{}, k.unreadable("id or date")
	}
	c.clock.observe(reply.Date.time())
	return Comment{ID: string(reply.ID), Date: reply.Date.time(), Body: body}, nil
}

// Reply adds a line of plain text to the thread under a comment.
func (c *Client) Reply(ctx context.Context, comment, text string) error {
	return c.do(ctx, call{method: http.MethodPost, path: []string{"v2", "comment", comment, "reply"}, json: struct {
		Text      string `json:"comment_text"`
		NotifyAll bool   `json:"notify_all"`
	}{Text: text}}, nil)
}

// Edit replaces a comment's body. Its date stays.
func (c *Client) Edit(ctx context.Context, comment string, body Body) error {
	blocks := map[string][]block{"comment": writeBlocks(body)}
	return c.do(ctx, call{method: http.MethodPut, path: []string{"v2", "comment", comment}, json: blocks}, nil)
}

// DeleteComment deletes a comment.
func (c *Client) DeleteComment(ctx context.Context, comment string) error {
	return c.do(ctx, call{method: http.MethodDelete, path: []string{"v2", "comment", comment}}, nil)
}
