package clickup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"mime/multipart"
	"net/http"
	"strings"
)

type wireAttachment struct {
	ID, Title, URL, Size, Date text
	Deleted                    flag
}

func (w wireAttachment) attachment() Attachment {
	return Attachment{ID: string(w.ID), Name: string(w.Title), URL: string(w.URL), Size: w.Size.int(), Date: w.Date.time()}
}

// String returns the name alone, so that printing an attachment shows no signed URL.
func (a Attachment) String() string { return a.Name }

// form is a multipart body.
type form struct {
	contentType string
	body        []byte
}

func fileForm(name string, data []byte) *form {
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	part, _ := w.CreateFormFile("attachment", name) // writing to a buffer does not fail
	_, _ = part.Write(data)
	_ = w.Close()
	return &form{w.FormDataContentType(), body.Bytes()}
}

// Attach uploads a file to a task. The API cannot delete it again, and by
// default anyone who has its URL can read it.
func (c *Client) Attach(ctx context.Context, task, name string, data []byte) (Attachment, error) {
	k := c.onTask(http.MethodPost, task, "attachment")
	k.form, k.timeout = fileForm(name, data), fileTimeout
	var reply wireAttachment
	if err := c.do(ctx, k, &reply); err != nil {
		return Attachment{}, err
	}
	if reply.ID == "" {
		return Attachment{}, k.unreadable("id")
	}
	a := reply.attachment()
	a.Size = int64(len(data))
	return a, nil
}

// Download returns an attachment's content, or [ErrTooLarge] if that is over
// limit bytes. Files are on another host, so it sends no token and spends no
// quota. After [ErrExpired], [Client.Task] has a fresh URL.
func (c *Client) Download(ctx context.Context, a Attachment, limit int64) ([]byte, error) {
	name := fmt.Sprintf("download %.80q", a.Name)
	if a.Size > limit {
		return nil, fmt.Errorf("%s: the file is %w: over %d bytes", name, ErrTooLarge, limit)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, http.NoBody)
	plain := strings.HasPrefix(c.url, "http://")
	if err != nil || req.URL.Scheme != "https" && (req.URL.Scheme != "http" || !plain) {
		return nil, fmt.Errorf("%s: it has no https URL", name)
	}
	r, err := c.exchange(c.files, req, name, fileTimeout, min(limit, math.MaxInt64-1))
	if r.status == http.StatusOK && r.isPage() && int64(len(r.body)) != a.Size {
		return nil, &noReplyError{name, errors.New("the reply is a web page, and not the file")}
	}
	if err != nil {
		return nil, err
	}
	switch r.status {
	case http.StatusOK:
		return r.body, nil
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusGone:
		return nil, fmt.Errorf("%s: %w", name, ErrExpired)
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return nil, &Error{Request: name, Status: r.status, Message: http.StatusText(r.status), Foreign: true}
}
