package people

import (
	"crypto/rand"
	"strings"

	"docket/clickup"
	"docket/playbooks/run"
)

// Markdown is [clickup.Markdown] with the mentions that a step has made. Named returns the
// people whom some names stand for. A name for which there is nobody stays text, as does
// one in code or in a link.
func Markdown(src string, mentions []run.Mention, named func([]string) []run.Person) clickup.Body {
	if len(mentions) == 0 {
		return clickup.Markdown(src)
	}
	// Each mention goes through the parser as a word that no text can hold.
	who := map[string]run.Person{}
	var marked strings.Builder
	var plain []string
	at, fence := 0, rand.Text()
	for _, m := range mentions {
		key := rand.Text()
		who[key], plain = m.Who, append(plain, fence+key+fence, "@"+m.Who.String())
		marked.WriteString(src[at:m.Start] + fence + key + fence)
		at = m.End
	}
	body, unmark := clickup.Markdown(marked.String()+src[at:]), strings.NewReplacer(plain...)
	for i, line := range body {
		body[i].Spans = nil
		for _, span := range line.Spans {
			if span.Code || span.Link != "" || line.Kind == clickup.CodeBlock {
				span.Text, span.Link = unmark.Replace(span.Text), unmark.Replace(span.Link)
			}
			for part := range strings.SplitSeq(span.Text, fence) {
				span.Text = part
				if p, ok := who[part]; ok {
					body[i].Spans = append(body[i].Spans, call(p, named([]string{p.ID}))...)
				} else if part != "" {
					body[i].Spans = append(body[i].Spans, span)
				}
			}
		}
	}
	return body
}

// call returns the spans that notify the people whom a name stands for.
func call(name run.Person, people []run.Person) []clickup.Span {
	if len(people) == 0 {
		return []clickup.Span{{Text: "@" + name.String()}}
	}
	var spans []clickup.Span
	for _, p := range people {
		spans = append(spans, clickup.Span{Text: ", "}, clickup.Span{Text: "@" + p.String(), Mention: p.ID})
	}
	return spans[1:]
}
