// Package teams is a thin client for the part of Microsoft Graph that docket
// uses: the messages of chats and channels, read and written as one person.
//
// It hides the wire. A chat and a channel are both a [Conversation], and a
// message is a [Body] of lines, as a person reads it. What is written is
// escaped, so text stays text. An [App] signs a person in and keeps the tokens
// in a file.
//
// Graph allows one request a second for each conversation, so each has a queue
// of its own, and trouble in one never slows another. The client waits out a 429
// and repeats nothing else: a post has no idempotency key, and after an error
// that is [Transient] it may have been made, or may still be.
//
// Tokens go to the configured hosts only, and no error holds one.
package teams

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Microsoft's global cloud. National clouds have other hosts.
const (
	DefaultURL      = "https://graph.microsoft.com"
	DefaultLoginURL = "https://login.microsoftonline.com"
)

// MaxReply is the largest reply that the client reads, in bytes.
const MaxReply = 32 << 20

// timeout starts when a request is sent, not while it is queued.
const timeout = 30 * time.Second

// Client talks to Graph as the person in its app's token file. It is safe for
// concurrent use, and starts no goroutine that outlives a request.
type Client struct {
	url     string
	http    *http.Client
	session *session
	pace    *pacer
	skew    atomic.Int64 // how far Graph's clock is ahead of the local one
}

// New returns a client. It reads and sends nothing.
func New(app App) *Client {
	return &Client{url: app.graph() + "/v1.0", http: app.client(), session: newSession(app), pace: newPacer()}
}

// Now returns the time on Graph's clock, to about a second. Before
// the first reply it is the local time.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())).UTC() }

// call is one request.
type call struct {
	method string
	in     Conversation // whose queue it waits in
	path   string       // after the version, escaped, with its query
	body   any
}

func (k call) String() string {
	path, _, _ := strings.Cut(k.path, "?")
	return k.method + " " + path
}

// do sends a call when it is its turn, and decodes the reply into out.
func (c *Client) do(ctx context.Context, k call, out any) error {
	rejected := ""
	for throttled := 0; ; {
		token, err := c.session.access(ctx, rejected)
		if err != nil {
			return c.failed(err)
		}
		done, err := c.pace.wait(ctx, k.in)
		if err != nil {
			return fmt.Errorf("%s: %w", k, err)
		}
		r, err := c.exchange(ctx, k, token)
		c.tell(Exchange{Sent: true, Status: r.status})
		if r.status == http.StatusTooManyRequests {
			throttled++
			done(retryAfter(r.header, throttled))
			continue
		}
		done(0)
		switch {
		case err != nil:
			return &noReplyError{k.String(), err}
		case r.status == http.StatusUnauthorized && rejected == "":
			rejected = token // it may have been withdrawn before its time
		case r.status >= http.StatusMultipleChoices:
			return c.failed(refusal(k.String(), r, token))
		case out != nil && json.Unmarshal(r.body, out) != nil:
			return &noReplyError{k.String(), errors.New("the reply is not Graph's JSON")}
		default:
			return nil
		}
	}
}

// reply is as much of an answer as arrived.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func (c *Client) exchange(ctx context.Context, k call, token string) (reply, error) {
	var body []byte
	if k.body != nil {
		body, _ = json.Marshal(k.body) // strings and numbers always encode
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no reply within %s", timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, k.method, c.url+k.path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "docket")

	sent := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return reply{}, cmp.Or(context.Cause(ctx), withoutURL(err))
	}
	defer resp.Body.Close()
	r := reply{status: resp.StatusCode, header: resp.Header}
	if date, err := http.ParseTime(r.header.Get("Date")); err == nil && r.status < http.StatusInternalServerError {
		// The date is cut to seconds, so it only bounds the skew. A gateway has its own clock.
		least, most := time.Until(date), date.Add(time.Second).Sub(sent)
		c.skew.Store(int64(min(max(time.Duration(c.skew.Load()), least), most)))
	}
	if r.body, err = io.ReadAll(io.LimitReader(resp.Body, MaxReply+1)); len(r.body) > MaxReply {
		err = fmt.Errorf("the reply is over %d bytes", MaxReply)
	}
	return r, err
}

func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// maxPages bounds a listing whose links never end.
const maxPages = 200

// pages gets path and the pages that follow, for as long as more returns true.
// A row that cannot be read is left out, and a link that comes twice is the end.
func pages[T any](ctx context.Context, c *Client, in Conversation, path string, more func(rows []T) bool) error {
	seen := map[string]bool{}
	for !seen[path] {
		k := call{method: http.MethodGet, in: in, path: path}
		if seen[path] = true; len(seen) > maxPages {
			return fmt.Errorf("%s: there are over %d pages", k, maxPages)
		}
		var page struct {
			Value []json.RawMessage
			Next  string `json:"@odata.nextLink"`
		}
		if err := c.do(ctx, k, &page); err != nil {
			return err
		}
		if page.Value == nil { // mistaking this for an empty page would lose messages
			return &noReplyError{k.String(), errors.New("the reply has no rows")}
		}
		rows := make([]T, 0, len(page.Value))
		for _, raw := range page.Value {
			var row T
			if json.Unmarshal(raw, &row) == nil {
				rows = append(rows, row)
			}
		}
		if !more(rows) || page.Next == "" {
			break
		}
		// Only the link's path is followed, so the token stays with its host.
		_, next, ok := strings.Cut(page.Next, "/v1.0/")
		if !ok {
			return fmt.Errorf("%s: the link to the next page is not Graph's", k)
		}
		path = "/" + strings.ReplaceAll(next, " ", "%20")
	}
	return nil
}
