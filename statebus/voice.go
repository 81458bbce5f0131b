package statebus

import (
	"docket/clickup"
	"docket/internal/lazy"
)

// Entry returns a comment of a ticket with its record, if it has one.
func (b *Bus) Entry(ticket string, c clickup.Comment) Entry { return b.decode(ticket, c) }

var blobName = lazy.Regexp(`^docket-[0-9a-f]{64}\.bin$`)

// IsBlob reports whether an attachment is named like those that hold docket's own state.
func IsBlob(a clickup.Attachment) bool { return blobName.MatchString(a.Name) }
