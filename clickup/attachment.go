package clickup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"net/http"
	"strings"
)

type wireAttachment struct {
	ID, Title, URL, Size, Date text
	Deleted                    flag
	User                       wireUser
}

func (w wireAttachment) attachment() Attachment {
	return Attachment{
		ID: string(w.ID), Name: string(w.Title), URL: string(w.URL), Size: w.Size.int(), Date: w.Date.time(),
		By: w.User.user(),
	}
}

// String returns the name alone, so that printing an attachment shows no signed URL.
func (a Attachment) String() string { return a.Name }

// form is a multipart body with one file, which is read only as it is sent.
type form struct {
	contentType   string
	before, after []byte
	file          *io.SectionReader
}

func fileForm(name string, file *io.SectionReader) *form {
	var frame bytes.Buffer
	w := multipart.NewWriter(&frame)
	_, _ = w.CreateFormFile("attachment", name) // writing to a buffer does not fail
	at := frame.Len()
	_ = w.Close()
	return &form{w.FormDataContentType(), frame.Bytes()[:at], frame.Bytes()[at:], file}
}

// fill makes the form the body of a request.
func (f *form) fill(req *http.Request) {
	req.GetBody = func() (io.ReadCloser, error) {
		file := io.NewSectionReader(f.file, 0, f.file.Size())
		return io.NopCloser(io.MultiReader(bytes.NewReader(f.before), file, bytes.NewReader(f.after))), nil
	}
	req.Body, _ = req.GetBody()
	req.ContentLength = int64(len(f.before)+len(f.after)) + f.file.Size()
	req.Header.Set("Content-Type", f.contentType)
}

// Attach is [Client.Upload] for a file in memory.
func (c *Client) Attach(ctx context.Context, task, name string, data []byte) (Attachment, error) {
	return c.Upload(ctx, task, name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// Upload attaches a file to a task. The API cannot delete it again, and by
// default anyone who has its URL can read it.
func (c *Client) Upload(ctx context.Context, task, name string, file *io.SectionReader) (Attachment, error) {
	k := c.onTask(http.MethodPost, task, "attachment")
	k.form, k.timeout = fileForm(name, file), fileTimeout
	var reply wireAttachment
	if err := c.do(ctx, k, &reply); err != nil {
		return Attachment{}, err
	}
	if reply.ID == "" {
		return Attachment{}, k.unreadable("id")
	}
	a := reply.attachment()
	a.Size = file.Size()
	return a, nil
}

// Download is [Client.DownloadTo] into memory.
func (c *Client) Download(ctx context.Context, a Attachment, limit int64) ([]byte, error) {
	content := bytes.NewBuffer([]byte{})
	if err := c.DownloadTo(ctx, content, a, limit); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// DownloadTo writes an attachment's content to w, or fails with [ErrTooLarge] if that is
// over limit bytes. After an error, w may hold anything. Files are on another host, so it
// sends no token and spends no quota. After [ErrExpired], [Client.Task] has a fresh URL.
func (c *Client) DownloadTo(ctx context.Context, w io.Writer, a Attachment, limit int64) error {
	name := fmt.Sprintf("download %.80q", a.Name)
	if a.Size > limit {
		return fmt.Errorf("%s: the file is %w: over %d bytes", name, ErrTooLarge, limit)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, http.NoBody)
	plain := strings.HasPrefix(c.url, "http://")
	if err != nil || req.URL.Scheme != "https" && (req.URL.Scheme != "http" || !plain) {
		return fmt.Errorf("%s: it has no https URL", name)
	}
	r, err := c.stream(c.files, req, name, fileTimeout, min(limit, math.MaxInt64-1), w)
	if r.status == http.StatusOK && r.isPage() && r.size != a.Size {
		return &noReplyError{name, errors.New("the reply is a web page, and not the file")}
	}
	if err != nil {
		return err
	}
	switch r.status {
	case http.StatusOK:
		return nil
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusGone:
		return fmt.Errorf("%s: %w", name, ErrExpired)
	case http.StatusNotFound:
		return fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	return &Error{Request: name, Status: r.status, Message: http.StatusText(r.status), Foreign: true}
}
