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
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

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

// setback is a try that certainly cost nothing.
type setback struct {
	text    string
	status  int
	passing bool
	after   time.Duration // how long the provider asks to wait
}

func (s *setback) Error() string { return s.text }

// post sends x until it is answered or turned down, and decodes the answer into reply.
func (c *Client) post(ctx context.Context, x exchange, reply any) error {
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

func (c *Client) try(ctx context.Context, x exchange, reply any) error {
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
	if message, _ := complaint(body); err == nil && message != "" { // a gateway that has sent its status early
		err = errors.New(message)
	} else if err == nil {
		err = json.Unmarshal(body, reply)
	}
	if err != nil {
		return fmt.Errorf("%w from %s: %w", ErrLost, req.URL.Host, cmp.Or(context.Cause(ctx), err))
	}
	return nil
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

// root returns the path of a provider's API. People write its url with that or without.
func root(kind, path string) string {
	switch bare := strings.TrimSuffix(path, "/v1"); kind {
	case run.Anthropic:
		return bare + "/v1"
	case run.Ollama:
		return strings.TrimSuffix(bare, "/api") + "/api"
	}
	return cmp.Or(path, "/v1")
}

var aboutFormat = regexp.MustCompile(`(?i)(response|output).?(format|config)|json_schema|structured output`)

// complaint reads an error reply of any dialect.
func complaint(body []byte) (message, kind string) {
	var wire struct{ Error, Message run.JSON }
	var detail struct{ Message, Type string }
	if json.Unmarshal(body, &wire) == nil && json.Unmarshal(wire.Error, &detail) != nil && json.Unmarshal(wire.Error, &detail.Message) != nil {
		_ = json.Unmarshal(wire.Message, &detail.Message) // vLLM's stands alone, and Ollama's error is a string
	}
	return strings.TrimSuffix(strings.Join(strings.Fields(detail.Message), " "), "."), detail.Type
}

// turnedDown says what a status means, and whether to try again.
func turnedDown(host string, res *http.Response, body []byte) *setback {
	code := res.StatusCode
	message, kind := complaint(body)
	s := &setback{text: fmt.Sprintf("%s answered %d", host, code), status: code}
	s.after, _ = retry.After(res.Header, time.Now())
	if message = cmp.Or(message, http.StatusText(code)); message != "" {
		s.text += ": " + message
	}
	switch code {
	case http.StatusBadRequest:
		if aboutFormat.MatchString(s.text) {
			s.text += "; if the model has no structured output, give its provider in docket.yaml structuredOutput: false"
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		s.text += "; check the provider's apiKey in docket.yaml"
	case http.StatusNotFound:
		s.text += "; check the model's name, and the provider's url in docket.yaml"
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		s.passing = kind != "insufficient_quota" // no wait pays a bill
	default:
		s.passing = code >= http.StatusInternalServerError
	}
	if should, err := strconv.ParseBool(res.Header.Get("X-Should-Retry")); err == nil {
		s.passing = should
	}
	return s
}
