package clickupsim

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"strings"

	"docket/internal/simnet"
)

func (s *Sim) postAttachment(x *exchange) (any, error) {
	name, data, ok := x.upload()
	switch {
	case !ok:
		return nil, invalid("No attachment supplied")
	case s.switches.StorageFull:
		return nil, errStorage
	}
	a := s.attach(x.actor(), x.ticket, Attachment{Name: name, Data: data})
	return object{
		"id": a.ID, "version": "0", "date": a.Date.UnixMilli(), "title": a.Name,
		"extension": a.extension(), "url": s.fileURL(x, a),
	}, nil
}

// upload returns the part named attachment.
func (x *exchange) upload() (name string, data []byte, ok bool) {
	_, params, err := mime.ParseMediaType(x.header.Get("Content-Type"))
	if err != nil {
		return "", nil, false
	}
	parts := multipart.NewReader(bytes.NewReader(x.body), params["boundary"])
	for {
		part, err := parts.NextPart()
		if err != nil {
			return "", nil, false
		}
		if part.FormName() == "attachment" && part.FileName() != "" {
			data, err := io.ReadAll(part)
			return part.FileName(), data, err == nil
		}
	}
}

func (a Attachment) extension() string { return strings.TrimPrefix(path.Ext(a.Name), ".") }

func (s *Sim) wireAttachment(x *exchange, task string, a Attachment) object {
	link := s.fileURL(x, a)
	return object{
		"id": a.ID, "date": date(a.Date), "title": a.Name, "type": 1, "source": 1, "version": 0,
		"extension": a.extension(), "mimetype": "application/octet-stream", "size": cmp.Or(a.Listed, int64(len(a.Data))),
		"hidden": false, "deleted": false, "parent_id": task, "user": s.wireUser(a.By),
		"url": link, "url_w_query": link + "&view=open", "url_w_host": link,
	}
}

func (s *Sim) fileURL(x *exchange, a Attachment) string {
	expires := when(s.switches.URLLifetime > 0, s.now().Add(s.switches.URLLifetime).Unix())
	return fmt.Sprintf("%s/files/%s/%s?Expires=%d&Signature=%s", x.filesURL, a.ID, url.PathEscape(a.Name), expires, signature(a.ID, expires))
}

func signature(file string, expires int64) string {
	return fmt.Sprintf("%016x", simnet.Hash(fmt.Sprint(file, expires)))
}

// download is the attachment host. It knows nothing of tokens or the rate limit.
func (s *Sim) download(x *exchange) response {
	file, exists := s.files[x.params["file"]]
	expires := x.number("Expires", 0)
	switch {
	case x.Leak:
		return plainText(http.StatusBadRequest, "Unsupported Authorization Type")
	case x.query.Get("Signature") != signature(x.params["file"], expires), expires != 0 && s.now().Unix() > expires:
		return plainText(http.StatusForbidden, "Access Denied")
	case !exists:
		return plainText(http.StatusNotFound, "The specified key does not exist")
	}
	return simnet.Reply(http.StatusOK, "application/octet-stream", file.Data)
}
