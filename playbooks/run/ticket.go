package run

import "time"

// Checklist is a list of things to do on a ticket.
type Checklist struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Items []ChecklistItem `json:"items"`
}

// ChecklistItem is a line of a checklist.
type ChecklistItem struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Checked bool   `json:"checked"`
}

// Comment is what somebody has written on a ticket.
type Comment struct {
	ID      string    `json:"id"`
	By      Person    `json:"by"`
	At      time.Time `json:"at"`
	Text    string    `json:"text"`    // Markdown
	ReplyTo string    `json:"replyTo"` // the id of the comment that it stands under
	Files   []string  `json:"files"`   // the names of the attachments that it shows
}

// Upload is a file that somebody has attached to a ticket.
type Upload struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Size int64     `json:"size"`
	By   Person    `json:"by"`
	At   time.Time `json:"at"`
}
