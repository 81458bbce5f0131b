package statebus

import (
	"cmp"
	"encoding/json"
	"time"

	"docket/playbooks/run"
)

// Rank orders the records of one run, or of one part of the home ticket.
type Rank struct {
	Epoch int `json:"epoch,omitempty"` // the lease under which it was written
	Seq   int `json:"seq,omitempty"`
}

// Compare returns a negative number if r is outranked by o, and 0 if they tie.
func (r Rank) Compare(o Rank) int {
	return cmp.Or(cmp.Compare(r.Epoch, o.Epoch), cmp.Compare(r.Seq, o.Seq))
}

// Record is the payload of a sentinel. This is a stored format: fields may be
// added, and never changed.
type Record struct {
	Rank
	At time.Time `json:"at,omitzero"` // when it was written; an edit leaves the comment's date alone

	// Answers holds the ids of the commands and other causes that are dealt
	// with, and of unverifiable records that Run is known to be newer than.
	Answers []string `json:"answers,omitempty"`
	Done    bool     `json:"done,omitempty"`  // it has no run, and its command was not refused
	Shown   string   `json:"shown,omitempty"` // a hash of the comment's text

	Run     *run.Run        `json:"run,omitempty"`
	Spilled map[string]Blob `json:"spilled,omitempty"` // the parts of Run that are in attachments
	Packed  *Packed         `json:"packed,omitempty"`  // and those that are in packs
	Seen    *Sighting       `json:"seen,omitempty"`    // the change that started Run, or that did not start one

	Closed *Closed `json:"closed,omitempty"` // the question that Run had before this comment, and no longer has
	Kept   int     `json:"kept,omitempty"`   // how many of the text's last lines stay when the card is folded
	Folded *Folded `json:"folded,omitempty"` // stands for Run once the card is folded
	Spent  bool    `json:"spent,omitempty"`  // the card stays whole, but invites no reply any more

	Topic  string          `json:"topic,omitempty"`  // names a notice that is given only once
	Effect string          `json:"effect,omitempty"` // the key of the step that posted the comment
	Copy   *Copy           `json:"copy,omitempty"`
	Order  *Order          `json:"order,omitempty"`
	Chain  run.Chain       `json:"chain,omitzero"` // the runs that have led to Order
	Home   json.RawMessage `json:"home,omitempty"` // belongs to the home ticket's keeper

	// Sealed is an encrypted Record that stands for this one.
	Sealed []byte  `json:"sealed,omitempty"`
	Cover  *Record `json:"cover,omitempty"` // what its card shows too, for readers without the key
}

// runID returns the id of the run that the record is of, folded or not, or "".
func (r Record) runID() string {
	switch {
	case r.Run != nil:
		return r.Run.ID
	case r.Folded != nil:
		return r.Folded.Run
	}
	return ""
}

func (r Record) confidential() bool {
	return r.Run != nil && r.Run.Confidential || r.Folded != nil && r.Folded.Confidential ||
		r.Copy != nil && r.Copy.Secret != ""
}

// Closed says what has become of a question, for the earlier cards that show it.
type Closed struct {
	Asked   time.Time `json:"asked"`   // the date of the comment that put it
	Outcome string    `json:"outcome"` // for people: "approved by Ana"
}

// Folded names the run that a record held until a later one outranked it.
type Folded struct {
	Run          string `json:"run"`
	Number       int    `json:"number"`
	Playbook     string `json:"playbook"`
	Version      string `json:"version"`
	Confidential bool   `json:"confidential,omitempty"`
}

// Order is a control word that a playbook posted.
type Order struct {
	Playbook string `json:"playbook"`
	Text     string `json:"text"`
}

// Look is what triggers saw of a ticket at one time.
type Look struct {
	Updated time.Time         `json:"updated,omitzero"` // the ticket's date_updated
	Read    time.Time         `json:"read,omitzero"`    // when it was read
	Marks   map[string]string `json:"marks,omitempty"`  // by trigger, what that trigger watches
}

// Compare returns a negative number if l is the earlier look.
func (l Look) Compare(o Look) int {
	return cmp.Or(l.Updated.Compare(o.Updated), l.Read.Compare(o.Read))
}

// Sighting says that a playbook has dealt with a ticket as it was in Look.
type Sighting struct {
	Playbook string `json:"playbook"`
	Look
}

// Blob names an encrypted attachment of the ticket that the record is on.
type Blob struct {
	SHA256 string `json:"sha256"` // of the encrypted bytes
	Size   int    `json:"size"`   // likewise
}
