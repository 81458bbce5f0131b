package clickup

import (
	"cmp"
	"strings"
)

// Markdown returns the body with its format written out. What was typed is not escaped,
// since it is for reading: a path or a command stays as its author wrote it.
func (b Body) Markdown() string {
	fence := ticks(b.String(), 3)
	var lines []string
	for i, line := range b {
		if line.Kind != CodeBlock {
			lines = append(lines, line.markdown())
			continue
		}
		if i == 0 || b[i-1].Kind != CodeBlock {
			lines = append(lines, fence)
		}
		lines = append(lines, line.String())
		if i == len(b)-1 || b[i+1].Kind != CodeBlock {
			lines = append(lines, fence)
		}
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

var lineMarks = map[LineKind]string{Quote: "> ", Bullet: "- ", Numbered: "1. ", Heading: "### "}

func (l Line) markdown() string {
	return strings.Repeat("   ", l.Indent) + lineMarks[l.Kind] + strings.Join(each(l.Spans, Span.markdown), "")
}

func (s Span) markdown() string {
	core := strings.TrimSpace(s.Text) // Marks count only if they touch the text.
	if core == "" {
		return s.Text
	}
	marked := core
	wrap := func(set bool, mark string) {
		if set {
			marked = mark + marked + mark
		}
	}
	wrap(s.Code && strings.Contains(core, "`"), " ")
	wrap(s.Code, ticks(core, 1))
	wrap(s.Italic, "*")
	wrap(s.Bold, "**")
	wrap(s.Strike, "~~")
	if s.address() != "" {
		marked = "[" + marked + "](" + s.Link + ")"
	}
	return strings.Replace(s.Text, core, marked, 1)
}

// ticks returns at least so many backticks, and more than text has in a row.
func ticks(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// wireFile is a picture or another file in a comment. It is an attachment of the task too.
type wireFile struct{ Title, Name text }

// fileNames returns the names of the files among a comment's blocks.
func fileNames(blocks []wireBlock) (names []string) {
	for _, b := range blocks {
		name := cmp.Or(b.Image.Title, b.Image.Name, b.Attachment.Title, b.Attachment.Name)
		if name != "" {
			names = append(names, string(name))
		}
	}
	return names
}
