package home

import (
	"slices"
	"time"

	"docket/playbooks/run"
)

// Cursor is how far a chat has been heard. Its dates are Graph's, but for Since.
type Cursor struct {
	Since  time.Time `json:"since"`          // when docket began to listen
	Heard  time.Time `json:"heard,omitzero"` // every older message is dealt with
	Routes []Route   `json:"routes,omitempty"`
}

// Route says which ticket a message after the cursor is for. It is saved before
// the ticket hears of the message.
type Route struct {
	Message string    `json:"message"`
	At      time.Time `json:"at"`
	Ticket  string    `json:"ticket"`
}

// Card is a run's card in a chat. It lasts as long as the run's listing.
type Card struct {
	Run  string `json:"run"`
	Chat string `json:"chat"`

	Origin  string `json:"origin,omitempty"`  // the message that started the run, if that was here
	Thread  string `json:"thread,omitempty"`  // in a channel
	Message string `json:"message,omitempty"` // the card, once it is posted

	Shown  string `json:"shown,omitempty"`  // a hash of what it shows
	Owed   bool   `json:"owed,omitempty"`   // the run may have moved on since
	Called string `json:"called,omitempty"` // names the last post that called a person

	Asked  time.Time `json:"asked,omitzero"`  // of the last question that the chat has shown
	Put    time.Time `json:"put,omitzero"`    // when it did, on Graph's clock
	Closed time.Time `json:"closed,omitzero"` // and when it showed that settled

	For run.WaitKind `json:"for,omitempty"` // what that question asks for
}

// Card returns the card of a run in a chat.
func (e Entry) Card(run, chat string) (Card, bool) {
	if i := slices.IndexFunc(e.Cards, func(c Card) bool { return c.Run == run && c.Chat == chat }); i >= 0 {
		return e.Cards[i], true
	}
	return Card{}, false
}

// PutCard adds or replaces a card.
func (e *Entry) PutCard(c Card) {
	if i := slices.IndexFunc(e.Cards, func(o Card) bool { return o.Run == c.Run && o.Chat == c.Chat }); i >= 0 {
		e.Cards[i] = c
	} else {
		e.Cards = append(e.Cards, c)
	}
}

// Owes reports whether a chat has yet to show where a run stands.
func (e Entry) Owes(run string) bool {
	return slices.ContainsFunc(e.Cards, func(c Card) bool { return c.Run == run && c.Owed })
}
