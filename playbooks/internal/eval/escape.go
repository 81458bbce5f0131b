package eval

import (
	"errors"
	"net/url"
	"strings"
	"unicode"

	"docket/internal/lazy"
	"docket/playbooks/internal/plain"
)

func breaksLine(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }

// oneLine returns the words of a value, on one line.
func oneLine(value string) string {
	return strings.Join(strings.FieldsFunc(plain.Text(value), breaksLine), " ")
}

var (
	hostLabel = lazy.Regexp(`^[A-Za-z0-9-]+$`)
	hostName  = lazy.Regexp(`^[A-Za-z0-9.-]+(:[0-9]+)?$`)
)

// URL renders a URL, with each value escaped for the part that it stands in.
// An expression at the very start supplies an address, and is taken as it is.
func (t *Template) URL(env Env) (string, error) {
	text, err := t.render(env, func(h hole) (string, error) {
		_, rest, _ := strings.Cut(h.before, "://")
		switch {
		case strings.TrimSpace(h.before) == "" && h.expr == t.exprs[0]:
			return h.value, nil
		case strings.ContainsAny(rest, "?#"):
			return strings.ReplaceAll(url.QueryEscape(h.value), "+", "%20"), nil
		case strings.Contains(rest, "/"):
			if strings.Trim(h.value, ".") == "" && strings.HasSuffix(strings.TrimRight(rest, "."), "/") && h.value+h.after != "" {
				return "", errors.New("it is empty or only dots, which would change the path of the URL")
			}
			return url.PathEscape(h.value), nil
		case rest == "" && hostName.MatchString(h.value), rest != "" && hostLabel.MatchString(h.value):
			return h.value, nil
		}
		return "", errors.New("it stands in the host of a URL, where only letters, digits and hyphens fit")
	})
	return strings.TrimSpace(text), err
}

// Markdown renders Markdown in which values stay text, whatever they hold.
// Only {{ markdown(x) }} is taken as it is.
func (t *Template) Markdown(env Env) (string, error) {
	var place markdownPlace
	read := 0
	return t.render(env, func(h hole) (string, error) {
		place.read(h.before[read:])
		read = len(h.before)
		value := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(plain.Text(h.value))
		switch {
		case callee(h.expr.tree) == "markdown":
			return value, nil
		case place.fence != "":
			mark := place.fence[:1] // a zero-width space keeps it from closing the block
			value = strings.ReplaceAll(value, mark+mark, mark+"\u200b"+mark+"\u200b")
			return strings.ReplaceAll(value, "\n", "\n"+place.indent()), nil
		case place.ticks > 0:
			return strings.NewReplacer("`", "'", "\n", " ").Replace(value), nil
		case linkTarget.MatchString(place.line):
			return linkEscaper.Replace(value), nil
		}
		return escapeMarkdown(value, place.line, h.after), nil
	})
}

var (
	linkTarget  = lazy.Regexp(`(\]\([^)\s]*|<https?://[^>\s]*)$`)
	linkEscaper = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", "\n", "%0A", "\t", "%09", `\`, "%5C", "`", "%60")
	fenceLine   = lazy.Regexp("^[ >]*(?:[-*] +)?(```+|~~~+)([^`]*)$")
	codeMarks   = lazy.Regexp("\\\\.|`+")
	blockMark   = lazy.Regexp(`(?m)^[ \t]*(?:[#+=-]|[0-9]+[.)](?:[ \t]|$))`)
	indentation = lazy.Regexp(`(?m)^[ \t]+`)
)

// markdownPlace follows Markdown far enough to tell code from prose.
type markdownPlace struct {
	line  string // the unfinished line
	fence string // the marks that opened the current code block
	ticks int    // the length of the marks that opened the current code span
}

func (p *markdownPlace) read(text string) {
	for part := range strings.Lines(text) {
		p.line += part
		for _, mark := range codeMarks.FindAllString(part, -1) {
			if mark[0] == '`' && p.ticks == 0 {
				p.ticks = len(mark)
			} else if mark[0] == '`' && p.ticks == len(mark) {
				p.ticks = 0
			}
		}
		line, ended := strings.CutSuffix(p.line, "\n")
		if !ended {
			continue
		}
		if m := fenceLine.FindStringSubmatch(line); m != nil && p.fence == "" {
			p.fence = m[1]
		} else if m != nil && strings.HasPrefix(m[1], p.fence) && strings.TrimSpace(m[2]) == "" {
			p.fence = ""
		}
		p.line, p.ticks = "", 0
	}
}

// indent returns what keeps a further line inside the current list or quote.
func (p *markdownPlace) indent() string {
	return p.line[:len(p.line)-len(strings.TrimLeft(p.line, " >"))]
}

// escapeMarkdown escapes text that stands between before and after.
func escapeMarkdown(text, before, after string) string {
	var out strings.Builder
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		switch {
		case strings.ContainsRune("\\`*[]<>&~", r), r == '_' && (!inWord(i-1) || !inWord(i+1)),
			r == '!' && i == len(runes)-1 && strings.HasPrefix(after, "["),                // an image
			(r == '.' || r == ')') && i == 0 && strings.Trim(before, " 0123456789") == "": // a numbered list
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	text = blockMark.ReplaceAllStringFunc(out.String(), func(mark string) string {
		i := strings.IndexAny(mark, "#+=-.)")
		return mark[:i] + `\` + mark[i:]
	})
	// An indented line would be code, in which the backslashes show.
	return indentation.ReplaceAllStringFunc(text, func(blanks string) string { return strings.Repeat("\u00a0", len(blanks)) })
}
