package board

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"docket/playbooks/run"
)

// maxFile is the size of the largest file that a person can attach, in bytes.
const maxFile = run.MaxFileBytes

// upload attaches the request's body. Its query says who does that, where, and by what name.
func (w *world) upload(out http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(http.MaxBytesReader(out, r.Body, maxFile))
	if _, long := errors.AsType[*http.MaxBytesError](err); long {
		why := fmt.Sprintf("that file is too large: the board takes up to %d MiB", maxFile>>20)
		http.Error(out, why, http.StatusRequestEntityTooLarge)
		return
	}
	attach := func(_ *world, p person, r request) (string, error) {
		if r.Name == "" {
			return "", errors.New("a file needs a name")
		}
		return p.clickup.Attach(r.Ticket, r.Name, data), nil
	}
	var id string
	if query := r.URL.Query(); err == nil {
		id, err = w.act(attach, request{As: query.Get("as"), Ticket: query.Get("ticket"), Name: query.Get("name")})
	}
	answer(out, id, err)
}

// open sends an attachment.
func (w *world) open(out http.ResponseWriter, r *http.Request) {
	task, _ := w.clickup.Task(r.PathValue("ticket"))
	for _, file := range task.Attachments {
		if file.ID == r.PathValue("id") {
			kind, disposition := presentation(file.Data)
			out.Header().Set("Content-Type", kind)
			out.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": file.Name}))
			_, _ = out.Write(file.Data) // the browser reports a broken download
			return
		}
	}
	http.NotFound(out, r)
}

// presentation has the browser show pictures and text, and save all else. Anybody may have
// chosen a file's name and content, so HTML and SVG are shown as the text that they are.
func presentation(data []byte) (contentType, disposition string) {
	switch kind := http.DetectContentType(data); {
	case strings.HasPrefix(kind, "image/"), strings.HasPrefix(kind, "text/plain"): // SVG is never detected.
		return kind, "inline"
	case strings.HasPrefix(kind, "text/"):
		return "text/plain; charset=utf-8", "inline"
	}
	return "application/octet-stream", "attachment"
}
