package run

import (
	"path"
	"strings"
)

// IsPattern reports whether a name is a mail address with a *, such as *@example.com.
func IsPattern(name string) bool { return strings.Contains(name, "*") && strings.Contains(name, "@") }

// fits reports whether the person is a member whose address fits a pattern. A guest
// never does, whatever their address.
func (p Person) fits(pattern string) bool {
	if !IsPattern(pattern) || p.Role != Member {
		return false
	}
	onlyStars := strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`).Replace(pattern)
	ok, _ := path.Match(strings.ToLower(onlyStars), strings.ToLower(p.Email))
	return ok
}
