package teams

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"docket/internal/text"
)

// The failures that callers tell apart, with [errors.Is].
var (
	ErrSignIn   = errors.New("the Teams sign-in needs a person")
	ErrNoAccess = errors.New("it is deleted, the id is wrong, or the signed-in account is not a member")
)

// Error is a reply from Graph, or from a gateway before it, that reports a failure.
type Error struct {
	Request string // method and path
	Status  int
	Code    string // empty if the reply is not in Graph's format
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s: Teams answered %s: %s", e.Request, strings.TrimSpace(fmt.Sprint(e.Status, " ", e.Code)), e.Message)
}

// Is believes only Graph itself: a proxy's 403 says nothing about a chat.
func (e *Error) Is(target error) bool {
	switch {
	case e.Code == "":
		return false
	case e.Status == http.StatusUnauthorized:
		return target == ErrSignIn
	case e.Status == http.StatusForbidden, e.Status == http.StatusNotFound:
		return target == ErrNoAccess
	}
	return false
}

// signInError is a sign-in that no repetition will mend. It says what will.
type signInError string

func (e signInError) Error() string        { return string(e) }
func (e signInError) Is(target error) bool { return target == ErrSignIn }

// noReplyError is a request that may have been sent and got no usable reply.
type noReplyError struct {
	request string
	cause   error
}

func (e *noReplyError) Error() string { return e.request + ": " + e.cause.Error() }
func (e *noReplyError) Unwrap() error { return e.cause }

// Transient reports whether err is a time-out, a transport error, a 5xx or an
// unreadable reply. The request is then worth repeating, and if it was a write,
// nobody knows whether it was applied, or will be.
func Transient(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status >= http.StatusInternalServerError || e.Status == http.StatusRequestTimeout
	}
	_, ok := errors.AsType[*noReplyError](err)
	return ok
}

func refusal(request string, r reply, token string) *Error {
	var body struct {
		Error struct{ Code, Message string }
	}
	_ = json.Unmarshal(r.body, &body) // a gateway's page leaves it empty
	message := brief(strings.ReplaceAll(body.Error.Message, token, "[token]"))
	if r.status < http.StatusBadRequest {
		message = "a redirect, which is not followed; check teams.url"
	}
	return &Error{request, r.status, brief(body.Error.Code), cmp.Or(message, http.StatusText(r.status))}
}

// brief makes the other side's text fit for a log: short, and on one line.
func brief(s string) string {
	const limit = 200
	s, _, _ = strings.Cut(strings.TrimSpace(s), "\n")
	return text.Bytes.Head(strings.TrimSpace(s), limit)
}
