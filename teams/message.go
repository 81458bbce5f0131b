package teams

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"docket/internal/sorting"
)

// Message is something said in a conversation, or done to it.
type Message struct {
	ID   string // unique only within a chat, or within a channel's thread
	Root string // in a channel, the first message of the thread that it replies in
	From User   // zero for a bot and for a system event
	Body Body

	Created  time.Time
	Modified time.Time // a reaction changes it too
	Edited   bool
	Deleted  bool

	Quotes    []string // the ids of the messages that it quotes; their text is not in Body
	Forwarded bool     // it carries a message from elsewhere, whose text is not in Body

	url string
}

// wireMessage is a chatMessage.
type wireMessage struct {
	ID, ReplyToID, MessageType, WebURL    string
	CreatedDateTime, LastModifiedDateTime time.Time
	LastEditedDateTime, DeletedDateTime   time.Time

	From        struct{ User wireUser }
	Body        wireBody
	Mentions    []wireMention
	Attachments []struct{ ID, ContentType, Content, Name string }

	Replies     []json.RawMessage
	MoreReplies string `json:"replies@odata.nextLink"`
}

type wireUser struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	Type        string `json:"userIdentityType"`
	TenantID    string `json:"tenantId,omitempty"`
}

type wireBody struct {
	ContentType string `json:"contentType"`
	Content     string `json:"content"`
}

type wireMention struct {
	ID        int    `json:"id"`
	Text      string `json:"mentionText"`
	Mentioned struct {
		User wireUser `json:"user"`
	} `json:"mentioned"`
}

func (w wireMessage) message() Message {
	m := Message{
		ID: w.ID, Root: w.ReplyToID, url: w.WebURL, Body: readBody(w.Body, w.Mentions),
		Created: w.CreatedDateTime.UTC(), Modified: w.modified().UTC(),
		Edited: !w.LastEditedDateTime.IsZero(), Deleted: !w.DeletedDateTime.IsZero(),
	}
	if u := w.From.User; w.MessageType == "message" {
		m.From = User{ID: u.ID, Name: u.DisplayName, Tenant: u.TenantID}
	}
	for _, a := range w.Attachments {
		switch a.ContentType {
		case "messageReference":
			var quoted struct{ MessageID string }
			_ = json.Unmarshal([]byte(a.Content), &quoted) // the attachment's own id is the same
			m.Quotes = append(m.Quotes, cmp.Or(quoted.MessageID, a.ID))
		case "forwardedMessageReference":
			m.Forwarded = true
		}
	}
	return m
}

func (w wireMessage) modified() time.Time {
	if w.LastModifiedDateTime.Before(w.CreatedDateTime) {
		return w.CreatedDateTime
	}
	return w.LastModifiedDateTime
}

// harvest collects the messages that changed since some time, each once.
type harvest struct {
	since time.Time
	found map[[2]string]wireMessage
}

func newHarvest(since time.Time) harvest { return harvest{since, map[[2]string]wireMessage{}} }

// add reports whether the message is recent enough.
func (h harvest) add(w wireMessage) bool {
	if w.modified().Before(h.since) {
		return false
	}
	if key := [2]string{w.ReplyToID, w.ID}; w.ID != "" && !w.modified().Before(h.found[key].modified()) {
		h.found[key] = w
	}
	return true
}

func (h harvest) messages() []Message {
	var all []Message
	for w := range maps.Values(h.found) {
		all = append(all, w.message())
	}
	sorting.Sort(all, func(a, b Message) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Root, b.Root))
	})
	return all
}

// Messages returns what was written or changed since a time, oldest first. In a
// quiet conversation that takes one request. Graph may list a message late, so
// successive calls should overlap.
//
// A channel may be listed by the age of its threads, and then a reply in an old
// one is missed. [Client.Replies] is sure to show it.
func (c *Client) Messages(ctx context.Context, in Conversation, since time.Time) ([]Message, error) {
	h := newHarvest(since)
	if in.Threaded() {
		err := c.threads(ctx, in, h)
		return h.messages(), err
	}
	// Graph drops the filter unless the order matches it.
	after := since.Add(-time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
	path := in.path() + "/messages?$top=50&$orderby=lastModifiedDateTime%20desc&$filter=lastModifiedDateTime%20gt%20" + after
	err := pages(ctx, c, in, path, func(rows []wireMessage) bool {
		recent := true
		for _, w := range rows {
			recent = h.add(w)
		}
		return recent
	})
	return h.messages(), err
}

// threads reads a channel, which has no filter, up to a page that ends in a quiet thread.
func (c *Client) threads(ctx context.Context, in Conversation, h harvest) error {
	var long []string // the lively threads that came without all of their replies
	err := pages(ctx, c, in, in.path()+"/messages?$top=50&$expand=replies", func(roots []wireMessage) bool {
		lively := true
		for _, root := range roots {
			lively = h.add(root)
			for _, raw := range root.Replies {
				var reply wireMessage
				lively = json.Unmarshal(raw, &reply) == nil && h.add(reply) || lively
			}
			if lively && root.MoreReplies != "" && !slices.Contains(long, root.ID) {
				long = append(long, root.ID)
			}
		}
		return lively
	})
	for _, root := range long {
		if err == nil {
			err = c.replies(ctx, in, root, h)
		}
	}
	return err
}

// Replies returns the replies in a channel's thread that were written or
// changed since a time, oldest first.
func (c *Client) Replies(ctx context.Context, in Conversation, root string, since time.Time) ([]Message, error) {
	h := newHarvest(since)
	err := c.replies(ctx, in, root, h)
	return h.messages(), err
}

// replies reads a whole thread, since Graph does not say in what order it comes.
func (c *Client) replies(ctx context.Context, in Conversation, root string, h harvest) error {
	return pages(ctx, c, in, in.messagePath("", root)+"/replies?$top=50", func(rows []wireMessage) bool {
		for _, w := range rows {
			h.add(w)
		}
		return true
	})
}

// Message returns one message. Root is that of a reply in a channel.
func (c *Client) Message(ctx context.Context, in Conversation, root, id string) (Message, error) {
	return c.one(ctx, call{method: http.MethodGet, in: in, path: in.messagePath(root, id)})
}

// Post writes a message. If replyTo is set, it goes into that root's thread, or
// in a chat quotes that message. The body must [Body.Fit].
func (c *Client) Post(ctx context.Context, in Conversation, replyTo string, b Body) (Message, error) {
	k := call{method: http.MethodPost, in: in, path: in.path() + "/messages", body: b.wire()}
	switch {
	case replyTo == "":
	case in.Threaded():
		k.path = in.messagePath("", replyTo) + "/replies"
	default:
		k.path += "/replyWithQuote"
		k.body = struct {
			IDs   []string `json:"messageIds"`
			Reply post     `json:"replyMessage"`
		}{[]string{replyTo}, b.wire()}
	}
	return c.one(ctx, k)
}

// Edit replaces the body of one of the signed-in person's messages.
func (c *Client) Edit(ctx context.Context, in Conversation, root, id string, b Body) error {
	return c.do(ctx, call{method: http.MethodPatch, in: in, path: in.messagePath(root, id), body: b.wire()}, nil)
}

func (c *Client) one(ctx context.Context, k call) (Message, error) {
	var w wireMessage
	if err := c.do(ctx, k, &w); err != nil {
		return Message{}, err
	}
	if w.ID == "" {
		return Message{}, &noReplyError{k.String(), errors.New("the reply has no id")}
	}
	return w.message(), nil
}

func (v Conversation) messagePath(root, id string) string {
	// A server resolves "..", so a dot is escaped too.
	segment := func(s string) string { return strings.ReplaceAll(url.PathEscape(s), ".", "%2E") }
	if v.Threaded() && root != "" && root != id {
		return v.path() + "/messages/" + segment(root) + "/replies/" + segment(id)
	}
	return v.path() + "/messages/" + segment(id)
}
