package statebus

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/text"
	"docket/playbooks/run"
	"docket/statebus/internal/seal"
)

// Why a record does not count, for [errors.Is] on [Entry.Err].
var (
	ErrVersion = seal.ErrVersion
	ErrKey     = seal.ErrKey
)

// Entry is a comment and what its sentinel, if it has one, turned out to be.
type Entry struct {
	clickup.Comment
	Record *Record // nil unless the sentinel verifies
	Err    error   // why it does not

	Altered     bool // the record is good, and the text above it is not what docket wrote
	PreviousKey bool // the record is signed by a previous key

	above clickup.Cursor // the comment before it in the read that has shown it
	read  time.Time      // when the read began that has shown it
}

// Spoken reports whether the comment is somebody's own words: it has no sentinel, and is
// no agent's state.
func (e Entry) Spoken() bool { return e.Record == nil && e.Err == nil && !IsState(e.Body) }

// encode returns the comment that shows text and holds rec.
func (b *Bus) encode(ticket string, text clickup.Body, rec Record) (clickup.Body, error) {
	body, payload, err := b.unsigned(text, rec)
	if err != nil {
		return nil, err
	}
	return withSentinel(body, b.keys.Sign(ticket, payload)), nil
}

func withSentinel(body clickup.Body, sentinel string) clickup.Body {
	return append(body, clickup.Line{Kind: clickup.CodeBlock, Spans: []clickup.Span{{Text: sentinel}}})
}

// unsigned returns the text of that comment, and the payload of its sentinel.
func (b *Bus) unsigned(text clickup.Body, rec Record) (body clickup.Body, payload []byte, err error) {
	body = b.redact(text)
	if rec.Folded == nil { // Nothing is checked against a folded card's text.
		rec.Shown = fingerprint(typed(body))
	}
	payload, err = marshal(rec)
	if err == nil && rec.confidential() {
		payload, err = marshal(Record{Sealed: b.keys.Encrypt(payload), Cover: cover(rec)})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("encoding a record: %w", err)
	}
	return body, payload, nil
}

func (b *Bus) decode(ticket string, c clickup.Comment) Entry {
	e := Entry{Comment: c}
	s, ok := findSentinel(c.Body)
	if !ok {
		return e
	}
	payload, previous, err := b.keys.Open(ticket, s)
	if err == nil {
		e.Record, err = b.unmarshal(payload)
	}
	if e.Err = err; err == nil {
		e.PreviousKey = previous
		e.Altered = e.Record.Folded == nil && e.Record.Shown != fingerprint(s.Around)
	}
	return e
}

func (b *Bus) unmarshal(payload []byte) (*Record, error) {
	rec := new(Record)
	if err := json.Unmarshal(payload, rec); err != nil {
		// It is signed, so a docket wrote it, and one that knows other types.
		return nil, errors.Join(ErrVersion, err)
	}
	if rec.Sealed == nil {
		return rec, nil
	}
	if b.keys.IsKeyless() && rec.Cover != nil {
		return rec.Cover, nil
	}
	payload, err := b.keys.Decrypt(rec.Sealed, seal.MaxPayload)
	if err != nil {
		return nil, err
	}
	return b.unmarshal(payload)
}

// marshal is json.Marshal without the escapes that only HTML needs.
func marshal[T Record | *run.Run | *run.Step | pack](v T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(buf.Bytes()), err
}

// redact returns a copy of text without secrets. Runs hold none, but a notice
// may quote what somebody typed.
func (b *Bus) redact(text clickup.Body) clickup.Body {
	body := slices.Clone(text)
	if b.opt.Redact == nil {
		return body
	}
	for i, line := range body {
		spans := slices.Clone(line.Spans)
		for j, s := range spans {
			spans[j].Text, spans[j].Link = b.opt.Redact(s.Text), b.opt.Redact(s.Link)
		}
		body[i].Spans = spans
	}
	return body
}

// typed returns a body's text without its mentions, which follow a rename.
func typed(body clickup.Body) string {
	var text strings.Builder
	for _, line := range body {
		for _, s := range line.Spans {
			if s.Mention == "" {
				text.WriteString(s.Text)
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// fingerprint hashes what a text says. ClickUp may not return white space and
// pictographs as they were sent, so those do not count, nor does the "?" that
// tends to stand in for a lost one. Signs such as ≤, ≠ and € do.
func fingerprint(text string) string {
	said := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			if r <= ' ' || r == '?' || r == unicode.MaxASCII {
				return -1
			}
			return r
		}
		if unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.Sm, unicode.Sc, unicode.Mn, unicode.Mc) && !unicode.Is(unicode.Variation_Selector, r) {
			return r
		}
		return -1
	}, norm.NFKD.String(text))
	sum := sha256.Sum256([]byte(said))
	return hex.EncodeToString(sum[:12])
}

// length counts a body's characters as JavaScript does.
func length(body clickup.Body) int { return text.UTF16.Len(body.String()) }

// sameSentinel reports whether two comments hold the very same record.
func sameSentinel(a, b clickup.Body) bool {
	x, _ := findSentinel(a)
	y, _ := findSentinel(b)
	x.Around, y.Around = "", ""
	return x == y
}
