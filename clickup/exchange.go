package clickup

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// defaultTransport keeps a connection for each request that may be under way. Where a proxy
// speaks no HTTP/2, the two of [http.DefaultTransport] would mean a new one for most requests.
func defaultTransport() http.RoundTripper {
	standard, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		return http.DefaultTransport
	}
	roomy := standard.Clone()
	roomy.MaxIdleConnsPerHost = roomy.MaxIdleConns
	return roomy
}

// reply is as much of an answer as arrived.
type reply struct {
	status int
	header http.Header
	body   []byte
	size   int64 // of the body
}

// isPage reports whether the reply is a web page, which the API never sends.
func (r reply) isPage() bool { return strings.HasPrefix(r.header.Get("Content-Type"), "text/html") }

// exchange sends one request and reads at most limit bytes of its reply.
func (c *Client) exchange(via *http.Client, req *http.Request, name string, timeout time.Duration, limit int64) (reply, error) {
	var body bytes.Buffer
	r, err := c.stream(via, req, name, timeout, limit, &body)
	r.body = body.Bytes()
	return r, err
}

// stream is exchange with a writer for the reply's body.
func (c *Client) stream(
	via *http.Client, req *http.Request, name string, timeout time.Duration, limit int64, body io.Writer,
) (reply, error) {
	ctx, cancel := context.WithTimeout(req.Context(), timeout)
	defer cancel()

	var r reply
	resp, err := via.Do(req.WithContext(ctx))
	if err == nil {
		defer resp.Body.Close()
		r = reply{status: resp.StatusCode, header: resp.Header}
		r.size, err = io.Copy(body, io.LimitReader(resp.Body, limit+1))
	}
	switch {
	case err == nil && r.size > limit && r.status < http.StatusMultipleChoices:
		return r, fmt.Errorf("%s: the reply is %w: over %d bytes", name, ErrTooLarge, limit)
	case err == nil:
		return r, nil
	case req.Context().Err() != nil:
		return r, &noReplyError{name, req.Context().Err()}
	case ctx.Err() != nil:
		return r, &noReplyError{name, fmt.Errorf("no reply within %s", timeout)}
	}
	return r, &noReplyError{name, c.transportError(err)}
}
