package run

// Mention says that a stretch of some Markdown, from one byte to another, calls somebody.
// It travels beside the text, so no text can be made to hold one.
type Mention struct {
	Start, End int
	Who        Person // only ID, which may also be a group or a mail address, and Name
}
