package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"docket/internal/lazy"
	"docket/internal/retry"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

const maxReply = 4 * run.MaxOutput

var policy = retry.Policy{First: time.Second, Longest: 16 * time.Second, Tries: 6}

// exchange is one request in a provider's dialect.
type exchange struct {
	provider run.Provider
	endpoint string // below the root of the API
	body     any    // nil for a GET
}

// decodable is what a reply is decoded into.
type decodable interface {
	present() bool // the body was a reply of this API
}

// post sends x until it is answered or turned down, and decodes the answer into reply.
func (c *Client) post(ctx context.Context, x exchange, reply decodable) error {
	for try := 1; ; try++ {
		err := c.try(ctx, x, reply)
		s, ok := errors.AsType[*setback](err)
		if !ok || !s.passing {
			return err
		}
		pause := policy.Delay(try)
		wait := cmp.Or(s.after, pause-rand.N(pause/4))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return fmt.Errorf("%w; the step's time would be up before it may ask again", err)
		} else if try == policy.Tries {
			return fmt.Errorf("%w, still after %d tries", err, try)
		}
		if retry.Sleep(ctx, wait) != nil {
			return err
		}
	}
}

func (c *Client) try(ctx context.Context, x exchange, reply decodable) error {
	var dialed, connected atomic.Bool
	req, err := x.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialed.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	if err != nil {
		return err
	}
	res, err := c.http.Do(req)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), errors.Unwrap(err)) // without the URL, whose query may hold a key
		if dialed.Load() && !connected.Load() {
			return &setback{text: fmt.Sprintf("cannot reach %s: %v", req.URL.Host, err), passing: ctx.Err() == nil}
		}
		return fmt.Errorf("%w from %s: %w", ErrLost, req.URL.Host, err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxReply))
	if res.StatusCode != http.StatusOK {
		return turnedDown(req.URL.Host, res, body)
	}
	if err == nil {
		err = decode(body, reply)
	}
	if err != nil {
		return fmt.Errorf("%w from %s: %w", ErrLost, req.URL.Host, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// decode reads the body that came with status 200. A gateway sends that early, and
// so has only the body in which to say that the request has failed.
func decode(body []byte, reply decodable) error {
	var top struct{ Error run.JSON }
	_ = json.Unmarshal(body, &top) // any fault shows again below
	if said, _ := complaint(top.Error); said != "" {
		return errors.New(said)
	}
	err := json.Unmarshal(body, reply)
	switch said, _ := complaint(body); {
	case err == nil && reply.present():
		return nil
	case len(body) >= maxReply:
		return fmt.Errorf("it is larger than %d MiB", maxReply>>20)
	case bytes.HasPrefix(body, []byte("data:")), bytes.HasPrefix(body, []byte("event:")):
		return errors.New("it is a stream, which docket did not ask for")
	case bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")):
		return errors.New("it is a web page; check the provider's url in docket.yaml")
	case said != "":
		return errors.New(said)
	}
	return cmp.Or(err, errors.New("it is not a reply of the provider's API; check its type and url in docket.yaml"))
}

func (x exchange) request(ctx context.Context) (*http.Request, error) {
	u, err := url.Parse(x.provider.URL)
	if err != nil || u.Host == "" {
		return nil, errors.New("the provider's url in docket.yaml cannot be read")
	}
	endpoint, query, _ := strings.Cut(x.endpoint, "?")
	u.Path, u.RawPath = root(x.provider.Type, strings.TrimRight(u.Path, "/"))+"/"+endpoint, ""
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	method, body := http.MethodGet, []byte(nil)
	if x.body != nil {
		method, body = http.MethodPost, eval.Encode(x.body)
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "docket")
	keyHeader, key := "Authorization", "Bearer "+x.provider.Key
	if x.provider.Type == run.Anthropic {
		keyHeader, key = "X-Api-Key", x.provider.Key
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if x.provider.Key != "" {
		req.Header.Set(keyHeader, key)
	}
	for name, value := range x.provider.Headers {
		req.Header.Set(name, value)
	}
	return req, nil
}

var endpoints = lazy.Regexp(`/chat/completions$|(/v1)/(?:responses|messages)$|(/api)/chat$`)

// root returns the path of a provider's API. People write its url with that or without,
// or copy the address of a request.
func root(kind, path string) string {
	path = endpoints.ReplaceAllString(path, "$1$2")
	switch bare := strings.TrimSuffix(path, "/v1"); kind {
	case run.Anthropic:
		return bare + "/v1"
	case run.Ollama:
		return strings.TrimSuffix(bare, "/api") + "/api"
	}
	return cmp.Or(path, "/v1")
}

func (x exchange) same(other exchange) bool {
	return x.endpoint == other.endpoint && bytes.Equal(eval.Encode(x.body), eval.Encode(other.body))
}
