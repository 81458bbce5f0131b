package statebus

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"docket/clickup"
	"docket/internal/text"
	"docket/playbooks/run"
)

// Copy says that a comment repeats what somebody has written in a chat. Its first line
// says who and where, and the rest is their words.
type Copy struct {
	ID string     `json:"id"` // of the message; after a lost reply, two comments may have it
	By run.Person `json:"by"`
	At time.Time  `json:"at"`

	// Secret holds the words in the comment's place, for a confidential run. The record is
	// then encrypted.
	Secret string `json:"secret,omitempty"`
}

// Copy puts a message from a chat on the ticket, unless it is there. [Ledger.ReadLatest] must
// have been called. After a crash or an error, it can be called again.
func (l *Ledger) Copy(ctx context.Context, c Copy, from run.Origin, words clickup.Body, confidential bool) error {
	key := "copy of " + c.ID
	if err := l.ReadAnswer(ctx, key, c.At); err != nil || l.Answered(key) {
		return err
	}
	head := []clickup.Span{{Text: "💬 " + c.By.String() + " in "}, {Text: "Teams (" + from.Name + ")", Link: from.URL}, {Text: ":"}}
	words = slices.Clone(words)
	for i := range words {
		words[i].Spans = slices.Clone(words[i].Spans)
		for j := range words[i].Spans {
			words[i].Spans[j].Mention = "" // The chat's ids mean nothing here.
		}
	}
	if confidential {
		c.Secret = text.Bytes.Head(l.bus.redact(words).Markdown(), l.bus.Limit()/3)
		words = clickup.Text("The run is confidential, so the words are not shown here.")
	}
	// As an effect's comment, it is posted again only when the first would show by then.
	record := Record{Answers: []string{key}, Effect: key, Copy: &c}
	_, err := l.Say(ctx, Slot{}, Draft{Text: append(clickup.Body{{Spans: head}}, words...), Record: record})
	return err
}

// Copied returns what a comment repeats, as Markdown. It is not ok if the comment is no copy,
// or somebody has edited it. Only a confidential reader gets a confidential run's words.
func (e Entry) Copied(confidential bool) (_ Copy, markdown string, ok bool) {
	if e.Record == nil || e.Record.Copy == nil || e.Altered {
		return Copy{}, "", false
	}
	c, lines := *e.Record.Copy, slices.Clone(e.Body)
	if c.Secret != "" {
		return c, c.Secret, confidential
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1].String()) == "" {
		lines = lines[:len(lines)-1]
	}
	if len(lines) < 3 { // who has said it, their words, and the record
		return Copy{}, "", false
	}
	return c, norm.NFC.String(lines[1 : len(lines)-1].Markdown()), true // ClickUp may have decomposed it.
}
