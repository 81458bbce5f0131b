package text

import (
	"strings"
	"unicode"
)

// Looks returns a key that is the same for names which a reader cannot tell apart.
// Besides what [Fold] ignores, it ignores the kind and number of blanks, invisible
// characters, and the shape of quotation marks and dashes. It is never stored.
func Looks(name string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case unicode.Is(unicode.Pd, r):
			return '-'
		case strings.ContainsRune("‘’‚‛ʼ´", r):
			return '\''
		case strings.ContainsRune("“”„‟", r):
			return '"'
		}
		return r
	}, name)
	return Fold(OneLine(plain))
}
