package web

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"docket/internal/lazy"
	"docket/playbooks/run"
)

// readAtMost reads one byte more than an output may have, so that too much shows.
func readAtMost(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, run.MaxOutput+1)) }

var unreadable = lazy.Regexp(`(?i)(^|,)\s*(br|zstd)\b[^,]*`)

// withoutUnreadable takes out of an Accept-Encoding, such as one that was copied from a
// browser, the kinds that decompress does not know. If there is no other, it is meant so.
func withoutUnreadable(offered string) string {
	return cmp.Or(strings.Trim(unreadable.ReplaceAllString(offered, ""), ", "), offered)
}

// decompress undoes the Content-Encoding, which net/http does only if the playbook sets
// no Accept-Encoding. A body that is not what it claims to be stays as it is.
func decompress(h http.Header, body []byte) []byte {
	var r io.Reader
	var err error
	switch strings.ToLower(h.Get("Content-Encoding")) {
	case "gzip", "x-gzip":
		r, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		r, err = zlib.NewReader(bytes.NewReader(body))
	}
	if r == nil || err != nil {
		return body
	}
	inflated, err := readAtMost(r)
	if err != nil {
		return body
	}
	return inflated
}

// toUTF8 decodes a body. A byte order mark counts before any other declaration.
func toUTF8(h http.Header, body []byte) []byte {
	decoder := unicode.BOMOverride(declared(h.Get("Content-Type"), body).NewDecoder())
	text, _, _ := transform.Bytes(decoder, body) // decoders put U+FFFD for what they cannot read
	return bytes.ToValidUTF8(text, []byte("\ufffd"))
}

var xmlDeclaration = lazy.Regexp(`\A<\?xml[^>]*\sencoding=["']([\w.:-]+)`)

// declared returns the encoding that a reply names, in its header or as HTML and XML do.
func declared(contentType string, body []byte) encoding.Encoding {
	named, _, inHeader := charset.DetermineEncoding(body, contentType)
	switch valid := utf8.Valid(body); {
	case valid && json.Valid(body): // JSON has no charset, whatever a server adds (RFC 8259)
	case inHeader:
		return named
	case valid: // the library would take a page that starts in ASCII for Windows-1252
	case strings.Contains(strings.ToLower(contentType), "html"):
		return named
	case xmlDeclaration().Match(body):
		named, _ = charset.Lookup(string(xmlDeclaration().FindSubmatch(body)[1]))
		return cmp.Or(named, unicode.UTF8)
	}
	return unicode.UTF8
}

// headerText decodes the value of a header, which by tradition is Latin-1 if not UTF-8.
func headerText(value string) string {
	if !utf8.ValidString(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte is a character
	}
	return value
}
