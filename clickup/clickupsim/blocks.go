package clickupsim

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"docket/internal/lazy"
)

// Blocks is the body of a comment, or a part of one.
type Blocks []Block

// Block is a run of text, or with a Type, a mention or an embedded thing. How a
// line is set stands in the attributes of the newline that ends it.
type Block struct {
	Type       string
	Text       string
	Attributes map[string]any
	Mention    string         // the user's id, for the type "tag"
	Content    map[string]any // for any other type; on the wire it stands under the type's name
}

// Typed returns plain text as ClickUp's editor stores it, with each newline in a run of its own.
func Typed(text string) Blocks { return lines(text, map[string]any{"block-id": "block-AAAAAAAAAA"}) }

// Styled returns text with one inline attribute: bold, italic, strike or code.
func Styled(attribute, text string) Blocks {
	return Blocks{{Text: text, Attributes: map[string]any{attribute: true}}}
}

// Quoted returns whole lines in a quote.
func Quoted(text string) Blocks {
	return lines(text+"\n", map[string]any{"blockquote": map[string]any{}})
}

// CodeBlock returns whole lines in a code block.
func CodeBlock(text string) Blocks {
	return lines(text+"\n", map[string]any{"code-block": map[string]any{"code-block": "plain"}})
}

// Mention returns an @mention.
func Mention(p Person) Blocks { return Blocks{{Type: "tag", Mention: p.ID, Text: "@" + p.Name}} }

// Image returns a pasted picture.
func Image(name string) Blocks {
	return Blocks{{Type: "image", Text: name, Content: map[string]any{"name": name, "title": name, "uploaded": true}}}
}

// Table returns a table, which has no text.
func Table() Blocks {
	return Blocks{{Type: "table-embed", Content: map[string]any{"rows": []any{}, "columns": []any{}}}}
}

func lines(text string, newline map[string]any) Blocks {
	var blocks Blocks
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if line != "" {
			blocks = append(blocks, Block{Text: line})
		}
		if ended {
			blocks = append(blocks, Block{Text: "\n", Attributes: newline})
		}
	}
	return blocks
}

// composed joins parts as the editor would: a comment always ends in a newline.
func composed(parts []Blocks) Blocks {
	blocks := slices.Concat(parts...)
	if n := len(blocks); n == 0 || !strings.HasSuffix(blocks[n-1].Text, "\n") {
		blocks = append(blocks, Typed("\n")...)
	}
	return blocks
}

// String returns the text in order, without the final newline.
func (b Blocks) String() string {
	var s strings.Builder
	for _, block := range b {
		s.WriteString(block.Text)
	}
	return strings.TrimSuffix(s.String(), "\n")
}

// Replace returns a copy in which each run, and the target of its link, has every old replaced.
func (b Blocks) Replace(old, replacement string) Blocks {
	return each(b, func(block Block) Block {
		block.Text = strings.ReplaceAll(block.Text, old, replacement)
		if link, ok := block.Attributes["link"].(string); ok {
			return block.linkedTo(strings.ReplaceAll(link, old, replacement))
		}
		return block
	})
}

// flat returns comment_text, which is lossy.
func (b Blocks) flat(mentionsLast bool) string {
	var text, mentions strings.Builder
	for _, block := range b {
		switch {
		case block.Type == "tag" && mentionsLast:
			mentions.WriteString(block.Text)
		case block.Type == "table-embed":
			text.WriteString("undefined")
		default:
			text.WriteString(block.Text)
		}
	}
	return text.String() + mentions.String()
}

var blanks = lazy.Regexp(`[\t\p{Zs}]{2,}|[\t\x{a0}]`)

// stored returns blocks as ClickUp keeps them under these switches.
func (b Blocks) stored(sw Switches) Blocks {
	var out Blocks
	for _, block := range b {
		if sw.Decompose {
			block.Text = strings.ReplaceAll(norm.NFD.String(block.Text), "\ufe0f", "")
		}
		if sw.FoldSpace {
			block.Text = blanks.ReplaceAllString(block.Text, " ")
		}
		if link, ok := block.Attributes["link"].(string); ok {
			block = block.linkedTo(storedLink(link, sw))
		}
		var last *Block
		if len(out) > 0 {
			last = &out[len(out)-1]
		}
		switch {
		case sw.FoldSpace && block.Text == "\n" && (last == nil || strings.HasSuffix(last.Text, "\n")):
		case sw.OddShapes && last != nil && last.joins(block):
			last.Text += block.Text
		default:
			out = append(out, block)
		}
	}
	return out
}

func storedLink(link string, sw Switches) string {
	if sw.DropsFragments {
		link, _, _ = strings.Cut(link, "#")
	}
	if runes := []rune(link); sw.MaxLink > 0 && len(runes) > sw.MaxLink {
		return string(runes[:sw.MaxLink])
	}
	return link
}

func (b Block) linkedTo(link string) Block {
	b.Attributes = maps.Clone(b.Attributes)
	b.Attributes["link"] = link
	return b
}

func (b Block) joins(next Block) bool {
	return b.Type == "" && next.Type == "" && maps.EqualFunc(b.Attributes, next.Attributes, reflect.DeepEqual)
}
