package clickup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	plain "docket/internal/text"

	"docket/internal/lazy"
)

// The failures that callers tell apart, with [errors.Is].
var (
	ErrToken    = errors.New("ClickUp does not accept the token")
	ErrNotFound = errors.New("it is deleted, the id is wrong, or the token has no access")
	ErrDeleted  = errors.New("it is deleted") // the one case of ErrNotFound that is certain
	ErrStatus   = errors.New("the list has no such status")
	ErrTooLarge = errors.New("too large")
	ErrStorage  = errors.New("ClickUp's storage is full; delete attachments that are no longer needed, or move to a larger plan")
	ErrExpired  = errors.New("the attachment's URL has expired; read the task again for a fresh one")
)

// Error is a reply from ClickUp, or from a gateway before it, that reports a failure.
type Error struct {
	Request string // method and path
	Status  int
	Code    string // the ECODE, if there is one
	Message string
	Foreign bool // not in the API's format, so it says nothing about the token or the task

	oversize bool // a large request was turned down for its size, as it would be again
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: ClickUp answered %s: %s", e.Request, strings.TrimSpace(fmt.Sprint(e.Status, " ", e.Code)), e.Message)
}

// Is goes by the code first, since ClickUp answers 401 both to a bad token
// and to a wrong id.
func (e *Error) Is(target error) bool {
	if e.Foreign {
		return false
	}
	switch target {
	case ErrToken:
		return e.badToken()
	case ErrNotFound:
		return e.Status == http.StatusNotFound || e.Code == "INPUT_003" ||
			e.Status == http.StatusUnauthorized && !e.badToken()
	case ErrDeleted:
		return e.Status == http.StatusNotFound
	case ErrStorage:
		return e.Code == "GBUSED_005"
	case ErrStatus:
		return e.Code == "ITEM_114" || e.Code == "CRTSK_001"
	}
	return false
}

func (e *Error) badToken() bool {
	codes := []string{"", "OAUTH_017", "OAUTH_018", "OAUTH_019", "OAUTH_021", "OAUTH_025", "OAUTH_077"}
	return e.Status == http.StatusUnauthorized && slices.Contains(codes, e.Code)
}

// noReplyError is a request that may have been sent and got no usable reply.
type noReplyError struct {
	request string
	cause   error
}

func (e *noReplyError) Error() string { return e.request + ": " + e.cause.Error() }
func (e *noReplyError) Unwrap() error { return e.cause }

// Transient reports whether err is a time-out, a transport error, a 5xx, or a reply
// that is unreadable or not ClickUp's own. The request is then worth repeating, and
// if it was a write, nobody knows whether it was applied, or will be.
func Transient(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		const badOrder = "ITEMV2_003" // a 500 that no repetition cures
		return e.Foreign && !e.oversize || e.Status >= http.StatusInternalServerError && e.Code != badOrder ||
			e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests
	}
	_, ok := errors.AsType[*noReplyError](err)
	return ok
}

// smallRequest is a size of address and body, in bytes, that every gateway takes.
const smallRequest = 2000

var sizeStatuses = []int{
	http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge,
}

// refusal turns a reply with an error status into an [Error]. ClickUp's own has an err
// or an ECODE, or in v3 a trace_id. A message alone is what many gateways send.
func (c *Client) refusal(k call, req *http.Request, status int, body []byte) *Error {
	e := &Error{Request: k.String(), Status: status}
	var reply struct {
		Err, ECODE, Message text
		Trace               json.RawMessage `json:"trace_id"`
	}
	if decode(body, &reply) == nil {
		e.Code, e.Message = c.scrub(string(reply.ECODE)), c.scrub(string(cmp.Or(reply.Err, reply.Message)))
	}
	e.Foreign = reply.Err+reply.ECODE == "" && reply.Trace == nil
	e.oversize = slices.Contains(sizeStatuses, status) && int(req.ContentLength)+len(req.URL.RawQuery) > smallRequest
	switch {
	case status < http.StatusBadRequest:
		e.Message = "a redirect, which is not followed; check ClickUp's URL"
	case e.Foreign && !strings.ContainsAny(string(body), "<{"):
		e.Message = c.scrub(string(body))
	}
	e.Message = cmp.Or(e.Message, http.StatusText(status))
	return e
}

// confidential matches URLs, which may be signed, and mail addresses, which may
// be a list's secret inbound address.
var confidential = lazy.Regexp(`\S*(://|@|\?\S+=)\S*`)

// scrub makes the other side's text fit for a log: short, on one line, and
// without anything that grants access.
func (c *Client) scrub(s string) string {
	const limit = 200
	if c.token != "" {
		s = strings.ReplaceAll(s, c.token, "[token]")
	}
	s = confidential.ReplaceAllString(plain.Bytes.Start(s, 16*limit), "[address]")
	return plain.Bytes.Head(plain.OneLine(s), limit)
}

// scrubbedError is a transport's error, whose text may quote a URL or a reply.
type scrubbedError struct {
	text  string
	cause error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.cause }

func (c *Client) transportError(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return &scrubbedError{c.scrub(err.Error()), err}
}
