package text

import (
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the key under which names compare. It ignores case, Unicode
// normalisation, outer blanks, and the dot of an i. Checkpoints hold such keys, so
// it must never change.
func Fold(name string) string {
	name = cases.Fold().String(norm.NFD.String(strings.TrimSpace(name)))
	name = strings.ReplaceAll(name, "\u0131", "i")
	name = strings.ReplaceAll(name, "i\u0307", "i")
	return norm.NFC.String(name)
}
