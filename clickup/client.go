// Package clickup is a thin client for the part of ClickUp's API that docket uses.
//
// It hides the wire: ids are strings and dates are times, however they arrive,
// a comment is a [Body] of lines, and a custom field has the value that a
// person sees. A part of a reply that cannot be read is left out, and never
// spoils the rest.
//
// Requests are the scarce resource. Each method sends one unless it says
// otherwise, and all wait their turn in one scheduler that follows ClickUp's
// rate-limit headers; [WithClass] says how urgent a request is. The client
// waits out a 429 and repeats nothing else, because only the caller knows what
// a repeated write would do. After an error that is [Transient], and after the
// context has ended, a write may have been applied, or may still be.
//
// The token goes to the configured host only, and no error holds it.
package clickup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"docket/clickup/internal/quota"
)

// DefaultURL is where ClickUp's API is.
const DefaultURL = "https://api.clickup.com"

// MaxReply is the largest reply that the client reads, in bytes.
const MaxReply = 32 << 20

// A time-out starts when its request is sent.
const (
	readTimeout = 30 * time.Second
	// ClickUp's gateway gives up after a minute. Waiting for that leaves less
	// room for a write to land after its caller has moved on.
	slowTimeout = 75 * time.Second
	// A lease must have time left for more tries after one that hangs.
	leaseTimeout = 15 * time.Second
	fileTimeout  = 5 * time.Minute
)

// Options configure a [Client].
type Options struct {
	URL       string // without /api; empty means DefaultURL
	Token     string // personal (pk_…) or OAuth
	Workspace string
	Transport http.RoundTripper // nil means one like http.DefaultTransport
	Observe   func(Exchange)    // if set, is told of each request to the API, and must not block

	// A Guest shares its token with a daemon. It refuses every write with [ErrGuest], sends
	// no request as more urgent than a [Sweep], and takes at most half of the quota.
	Guest bool
}

// ErrGuest is the error of a write by a client that may only read. Nothing was sent.
var ErrGuest = errors.New("this command only reads from ClickUp")

// Exchange is what came of one request.
type Exchange struct {
	Class            Class
	Status           int // 0 if there was no reply
	Limit, Remaining int // of the quota; Limit is 0 if the reply did not say
	TokenRefused     bool
}

// Client talks to one workspace. It is safe for concurrent use, and starts no
// goroutine that outlives a request.
type Client struct {
	url, token, workspace string
	guest                 bool

	api, files *http.Client
	observe    func(Exchange)
	quota      quota.Scheduler
	clock      clock
	listLimit  atomic.Int64 // how many lists one query may name
}

// New returns a client. It sends nothing.
func New(o Options) *Client {
	if o.Transport == nil {
		o.Transport = defaultTransport()
	}
	c := &Client{
		url:       strings.TrimRight(cmp.Or(o.URL, DefaultURL), "/"),
		token:     strings.TrimPrefix(strings.TrimSpace(o.Token), "Bearer "),
		workspace: o.Workspace,
		guest:     o.Guest,
		observe:   o.Observe,
		api: &http.Client{
			Transport:     o.Transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		files: &http.Client{Transport: o.Transport},
	}
	c.listLimit.Store(maxListFilter)
	if o.Guest {
		c.quota.TakeHalf()
	}
	return c
}

// Now returns the time on ClickUp's clock. It is never ahead of it, and about a
// second behind at most. Before the first reply it is the local time.
func (c *Client) Now() time.Time { return c.clock.now() }

// Busy reports whether there is a backlog: requests other than background work are
// waiting for quota.
func (c *Client) Busy() bool { return c.quota.Busy() }

// Spare reports whether quota is to spare: no request waits, and a good share of the
// window is left.
func (c *Client) Spare() bool { return c.quota.Spare() }

// Limit returns how many requests a minute the token may make. Until a reply has
// said, it is the lowest of any plan.
func (c *Client) Limit() int { return c.quota.Limit() }

// call is one request to the API.
type call struct {
	method  string
	path    []string // the segments after /api, unescaped
	query   url.Values
	json    any // the body, unless form is set
	form    *form
	timeout time.Duration // 0 means the usual one for the method
}

func get(path ...string) call { return call{method: http.MethodGet, path: path} }

func (k call) String() string { return k.method + " /" + strings.Join(k.path, "/") }

// unreadable is the error for a successful reply that lacks what it must hold.
// It is transient: mistaking it for an empty answer would be far worse.
func (k call) unreadable(lacks string) error {
	return &noReplyError{k.String(), errors.New("the reply has no " + lacks)}
}

// do sends a call when the quota allows, and decodes its reply into out.
func (c *Client) do(ctx context.Context, k call, out any) error {
	if c.guest {
		if k.method != http.MethodGet {
			return fmt.Errorf("%s: %w", k, ErrGuest)
		}
		ctx = WithClass(ctx, slices.MaxFunc([]Class{classOf(ctx), Sweep}, Class.Compare))
	}
	for {
		req, err := c.request(ctx, k)
		if err != nil {
			return fmt.Errorf("%s: %w", k, err)
		}
		permit, err := c.quota.Acquire(ctx, classOf(ctx))
		if err != nil {
			return fmt.Errorf("%s: %w", k, err)
		}
		sent := time.Now()
		r, err := c.exchange(c.api, req, k.String(), k.patience(classOf(ctx)), MaxReply)
		own := r.status != 0 && !r.isPage()
		if r.status >= http.StatusMultipleChoices {
			refusal := c.refusal(k, req, r.status, r.body)
			own, err = !refusal.Foreign, cmp.Or[error](err, refusal)
		}
		if own { // a gateway has its own clock
			c.clock.observeHeader(r.header, sent)
		}
		report := quota.ReadReport(r.status, r.header, c.Now())
		permit.Done(report)
		if c.observe != nil {
			c.observe(Exchange{classOf(ctx), r.status, report.Limit, report.Remaining, errors.Is(err, ErrToken)})
		}

		switch {
		case r.status == http.StatusTooManyRequests:
			continue
		case errors.Is(err, ErrTooLarge) && k.method != http.MethodGet:
			return k.unreadable("end")
		case err != nil:
			return err
		case out == nil && (len(r.body) == 0 || json.Valid(r.body)):
			return nil
		case out == nil || decode(r.body, out) != nil:
			return k.unreadable("JSON")
		}
		return nil
	}
}

func (k call) patience(class Class) time.Duration {
	if class == Lease {
		return cmp.Or(k.timeout, leaseTimeout)
	}
	if k.method == http.MethodGet {
		return cmp.Or(k.timeout, readTimeout)
	}
	return cmp.Or(k.timeout, slowTimeout)
}

func (c *Client) request(ctx context.Context, k call) (*http.Request, error) {
	if c.token == "" || strings.ContainsFunc(c.token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, fmt.Errorf("%w: it is empty, or holds a blank or a character that no token has", ErrToken)
	}
	target, err := k.url(c.url)
	if err != nil {
		return nil, err
	}
	var body []byte
	if k.json != nil {
		if body, err = json.Marshal(k.json); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, k.method, target, bytes.NewReader(body))
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "https" && req.URL.Scheme != "http" {
		return nil, errors.New("ClickUp's URL must look like " + DefaultURL)
	}
	req.Header.Set("Authorization", c.authorization())
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "docket")
	if k.form != nil {
		k.form.fill(req)
	}
	return req, nil
}

func (c *Client) authorization() string {
	if strings.HasPrefix(c.token, "pk_") {
		return c.token
	}
	return "Bearer " + c.token
}

func (k call) url(base string) (string, error) {
	target := []string{base, "api"}
	for _, segment := range k.path {
		// Servers resolve these, so removing the tag ".." would delete its task.
		if segment == "" || segment == "." || segment == ".." {
			return "", fmt.Errorf("%q cannot be an id or a tag", segment)
		}
		target = append(target, strings.ReplaceAll(url.QueryEscape(segment), "+", "%20"))
	}
	if len(k.query) == 0 {
		return strings.Join(target, "/"), nil
	}
	return strings.Join(target, "/") + "?" + k.query.Encode(), nil
}
