package eval

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"docket/internal/text"
	"docket/playbooks/internal/plain"
)

// slot stands for a value in a command's first line, until it is known what argument that is in.
const slot = "\ufffc"

// argument matches what the reader of commands takes for one: a key, then a quotation with the
// punctuation after it, or anything up to the next blank.
var argument = sync.OnceValue(func() *regexp.Regexp {
	quotation := func(marks string) string { return "[" + marks + "].*?[" + marks + "]" }
	quoted := quotation(text.DoubleQuotes) + "|" + quotation(text.SingleQuotes) + "|" + quotation("`")
	return regexp.MustCompile(`^((?:--)?[\pL_][\pL\pN_.-]*=)?(?:(` + quoted + `)[.,;:!?…]*(?:\s|$)|(\S*))`)
})

// Command renders a control word so that each value arrives as it is, and stays within the
// argument that it stands in. The further lines are a note, and need no quoting.
func (t *Template) Command(env Env) (string, error) {
	var values []string
	rendered, err := t.render(env, func(h hole) (string, error) {
		value := plain.Text(h.value)
		if text.IsWord(value) || strings.Contains(strings.TrimSpace(h.before+slot), "\n") {
			return value, nil
		}
		values = append(values, value)
		return slot, nil
	})
	line, note, _ := strings.Cut(strings.TrimSpace(rendered), "\n")
	if err == nil {
		line, err = fillArguments(line, values)
	}
	return strings.TrimSpace(line + "\n" + note), err
}

var errUnquotable = errors.New("a value cannot be quoted where it stands; " +
	"close the quote or the JSON that is open there, or let the {{ }} stand alone")

// fillArguments puts values into the slots of a line, and quotes each argument that gets one.
func fillArguments(line string, values []string) (string, error) {
	if strings.Count(line, slot) != len(values) {
		return "", errUnquotable
	}
	fill := func(s string, escape func(string) string) string {
		parts := strings.Split(s, slot)
		for i := 1; i < len(parts); i++ {
			parts[i], values = escape(values[0])+parts[i], values[1:]
		}
		return strings.Join(parts, "")
	}
	asItIs := func(s string) string { return s }

	var out strings.Builder
	for len(values) > 0 {
		rest := strings.TrimSpace(line)
		m := argument().FindStringSubmatch(rest)
		key, quoted, bare := m[1], []rune(m[2]), m[3]
		old, rest := m[2]+bare, rest[len(key):]
		filled := old
		switch object := leadingJSON(rest); {
		case object != "":
			old, filled = object, fill(object, text.Escape)
		case len(quoted) > 0 && strings.Contains(old, slot):
			filled = text.Argument(fill(string(quoted[1:len(quoted)-1]), asItIs))
		case len(quoted) > 0:
		case strings.IndexAny(strings.TrimPrefix(bare, "$"), text.DoubleQuotes+text.SingleQuotes+"`") == 0,
			strings.Contains(bare, slot) && strings.ContainsAny(bare, "[]{}"), key+bare == "":
			return "", errUnquotable
		case strings.Contains(bare, slot):
			filled = text.Argument(fill(bare, asItIs))
		}
		// Punctuation that closes a quotation stays behind it.
		after, _, _ := strings.Cut(rest[len(old):], " ")
		out.WriteString(key + filled + after + " ")
		line = rest[len(old)+len(after):]
		if strings.Contains(after, slot) {
			return "", errUnquotable
		}
	}
	return strings.TrimSpace(out.String() + strings.TrimLeft(line, " ")), nil
}

// leadingJSON returns the array, the object or the $"…" that s begins with, or "".
func leadingJSON(s string) string {
	var value json.RawMessage
	rest, exact := strings.CutPrefix(s, "$")
	opens := exact && strings.HasPrefix(rest, `"`) || strings.IndexAny(s, "[{") == 0
	if !opens || json.NewDecoder(strings.NewReader(rest)).Decode(&value) != nil {
		return ""
	}
	return s[:len(s)-len(rest)+len(value)]
}
