package home

import (
	"slices"
	"time"

	"docket/playbooks/run"
)

// Cursor is how far a chat has been heard. Its dates are Graph's, but for Since.
type Cursor struct {
	Since  time.Time `json:"since"`          // when docket began to listen
	Heard  time.Time `json:"heard,omitzero"` // every older message is dealt with, or has an open route
	Routes []Route   `json:"routes,omitempty"`
}

// Open returns the routes of the commands that have no answer yet.
func (c Cursor) Open() []Route {
	return slices.DeleteFunc(slices.Clone(c.Routes), func(r Route) bool { return !r.Open })
}

// Route says which ticket a command in a chat is for. It is saved before the ticket hears of
// the command, and kept until the command is answered and the cursor has passed it.
type Route struct {
	Message string    `json:"message"`
	Root    string    `json:"root,omitempty"` // of a reply in a channel
	At      time.Time `json:"at"`
	Ticket  string    `json:"ticket"`         // empty until it is found or created
	Open    bool      `json:"open,omitempty"` // the command has no answer yet
}

// Card is a run's card in a chat. It lasts as long as the run's listing.
type Card struct {
	Run  string `json:"run"`
	Chat string `json:"chat"`

	Origin  string `json:"origin,omitempty"`  // the message that started the run, if that was here
	Thread  string `json:"thread,omitempty"`  // in a channel
	Message string `json:"message,omitempty"` // the card, once it is posted
	Hidden  bool   `json:"hidden,omitempty"`  // it never is, and the chat sees only the run's questions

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
