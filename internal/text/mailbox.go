package text

import "docket/internal/lazy"

// mailbox is git's syntax and not that of mail, which has no place for dependabot[bot].
var mailbox = lazy.Regexp(
	`^\s*"?([^<>"\\\p{Cc}]*[\pL\pN][^<>"\\\p{Cc}]*?)"? *<([^<>"\\\s\p{Cc}]+@[^<>"\\\s\p{Cc}]+)>\s*$`)

// Mailbox splits a name and an address, as in "Release Bot <bot@example.com>".
func Mailbox(s string) (name, email string, ok bool) {
	m := mailbox.FindStringSubmatch(s)
	if m == nil {
		return "", "", false
	}
	return m[1], m[2], true
}
