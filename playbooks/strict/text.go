package strict

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file, far above what anyone writes by hand.
const (
	MaxSize  = 1 << 20 // bytes, and also the text that aliases may expand to
	MaxDepth = 64      // levels of nesting
	MaxNodes = 100_000 // values, with aliases expanded
)

// Text returns a file's content as UTF-8 with Unix line ends and no byte order
// mark. It also reads UTF-16 that starts with one, as Windows tools write it.
func Text(file string, data []byte) (string, Faults) {
	var faults Faults
	if len(data) > MaxSize {
		faults.Errorf(Pos{file, 1, 1}, "the file is larger than %d MiB; move scripts and data into files of their own", MaxSize>>20)
		return "", faults
	}
	// A UTF-16 decoder replaces what it cannot read, and so never fails.
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text := strings.TrimLeft(string(data), "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	at := Pos{file, 1, 1}
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			faults.Errorf(at, "this character is not UTF-8; save the file with the encoding UTF-8")
			return "", faults
		case r == 0:
			faults.Errorf(at, "there is a zero byte here, as in a binary file or in UTF-16 without "+
				"a byte order mark; save the file with the encoding UTF-8")
			return "", faults
		case r == '\n':
			at.Line, at.Col = at.Line+1, 0
		case r < ' ' && r != '\t':
			faults.Errorf(at, "there is an invisible control character (%U) here; delete it", r)
			return "", faults
		}
		at.Col++
	}
	return text, nil
}
