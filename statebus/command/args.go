package command

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"docket/internal/lazy"
	"docket/internal/text"
	"docket/playbooks/run"
)

const (
	closing    = ".,;:!?…。！"
	longDashes = "—–―"
	name       = `([\pL_][\pL\pM\pN_]*(?:[-.][\pL\pM\pN_]+)*)`
	dashes     = `(?:--|-?[` + longDashes + `]-?)`
)

var (
	flag = lazy.Regexp(`^` + dashes + name + `[` + closing + `]*(?: |$)`)
	key  = lazy.Regexp(`^` + dashes + `?` + name + `=`)
)

// quotes lists the families of quotation marks. Any mark closes any other of
// its family, because languages and keyboards disagree on the pairs.
var quotes = []string{text.DoubleQuotes, text.SingleQuotes, "`"}

// arguments splits l. After an open quote it goes on as if the mark were a
// letter, so that a caller who only wants free text can still have Rest.
func arguments(l line) (args []run.Arg, fault string) {
	for l = l.trimmed(); strings.Trim(l.text, "!?") != "" || !l.typed(len(l.text)); l = l.trimmed() {
		if len(args) == MaxArgs {
			return nil, fmt.Sprintf("its first line has more than %d arguments; put long text in quotes or on the lines below", MaxArgs)
		}
		arg := run.Arg{Rest: l.text}
		if m := flag.FindStringSubmatch(l.text); m != nil && l.typed(len(m[0])) {
			arg.Key, arg.Flag = m[1], true
			args, l = append(args, arg), l.from(len(m[0]))
			continue
		}
		if m := key.FindStringSubmatch(l.text); m != nil && l.typed(len(m[0])) {
			arg.Key, l = m[1], l.from(len(m[0]))
		}
		var n int
		if family := opens(l); family != "" {
			if arg.Value, n = quoted(l, family); n == 0 && fault == "" {
				start := l.text
				clip(&start, 20)
				fault = fmt.Sprintf("the quote at %s is never closed", start)
			}
		} else if arg.Value, n = escaped(l); n > 0 {
			// In free text it stands for its value. What is before it has the same end.
			args = append(args, arg)
			for i := range args {
				args[i].Rest = strings.TrimSuffix(args[i].Rest, l.text) + arg.Value + l.text[n:]
			}
			l = l.from(n)
			continue
		} else {
			arg.Value, n = structured(l)
		}
		if n == 0 {
			arg.Value, n = bare(l)
		}
		args, l = append(args, arg), l.from(n)
	}
	return args, fault
}

// opens returns the family of the quotation mark that l starts with, or "".
func opens(l line) string {
	r, size := utf8.DecodeRuneInString(l.text)
	for _, family := range quotes {
		if strings.ContainsRune(family, r) && l.typed(size) {
			return family
		}
	}
	return ""
}

// ends returns where an argument whose value stops at i ends, after any closing
// punctuation. It reports false if i is in the middle of a word.
func ends(l line, i int) (int, bool) {
	rest := strings.TrimLeft(l.text[i:], closing)
	return len(l.text) - len(rest), rest == "" || rest[0] == ' '
}

// quoted reads up to the first mark that ends a word, so an apostrophe inside
// one closes nothing. Like structured and bare, it returns the value and the
// number of bytes read, which is zero if l does not start with such a value.
func quoted(l line, family string) (string, int) {
	_, start := utf8.DecodeRuneInString(l.text)
	for i, r := range l.text {
		if i < start || l.literal[i] || !strings.ContainsRune(family, r) {
			continue
		}
		if n, ok := ends(l, i+utf8.RuneLen(r)); ok {
			return l.text[start:i], n
		}
	}
	return "", 0
}

// escaped reads $"…", which is a string of JSON, and so can hold any text.
func escaped(l line) (value string, n int) {
	if !strings.HasPrefix(l.text, `$"`) {
		return "", 0
	}
	in := json.NewDecoder(strings.NewReader(l.text[1:]))
	if in.Decode(&value) == nil {
		if n, ok := ends(l, 1+int(in.InputOffset())); ok {
			return value, n
		}
	}
	return "", 0
}

// structured reads a JSON array or object, which may hold blanks and quotes.
func structured(l line) (string, int) {
	if !strings.HasPrefix(l.text, "[") && !strings.HasPrefix(l.text, "{") {
		return "", 0
	}
	var value json.RawMessage
	if json.NewDecoder(strings.NewReader(l.text)).Decode(&value) == nil {
		if n, ok := ends(l, len(value)); ok {
			return string(value), n
		}
	}
	return "", 0
}

// bare reads up to the next blank. The last value on the line loses punctuation
// that closes a word ("api!", "1.2."), but none that is its point ("./...").
func bare(l line) (string, int) {
	n := 0
	for n < len(l.text) && (l.text[n] != ' ' || l.literal[n]) {
		n++
	}
	if n < len(l.text) {
		return l.text[:n], n
	}
	end := len(strings.TrimRight(l.text, closing))
	for i := end; i < n; i++ {
		if l.literal[i] {
			end = i + 1
		}
	}
	last, _ := utf8.DecodeLastRuneInString(l.text[:end])
	if end > 0 && (l.literal[end-1] || last == '%' || unicode.In(last, unicode.L, unicode.M, unicode.N, unicode.Pe, unicode.Sc)) {
		return l.text[:end], n
	}
	return l.text, n
}
