package step

import (
	"cmp"
	"strings"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Renderer renders the parts of an effect, and keeps the first error. Each method
// takes the key that its messages name, and returns nothing for a key that is absent.
type Renderer struct {
	Env eval.Env
	Err error

	Attached func(*eval.Data) ([]run.FileRef, error) // see [Call.Attached]
}

// Keep notes an error, unless there has been one.
func (r *Renderer) Keep(err error) { r.Err = cmp.Or(r.Err, err) }

// Text renders a template that must not come out empty, since an empty id or
// list would quietly mean the run's own.
func (r *Renderer) Text(key string, t *eval.Template, render func(eval.Env) (string, error)) string {
	text, err := render(r.Env)
	r.Keep(err)
	if t != nil && strings.TrimSpace(text) == "" {
		r.Keep(Faultf("%s is empty; to leave it out, give the step a when", key))
	}
	return text
}

// Comment renders Markdown, with the mentions in it.
func (r *Renderer) Comment(key string, t *eval.Template) (markdown string, mentions []run.Mention) {
	markdown = r.Text(key, t, func(env eval.Env) (text string, err error) {
		text, mentions, err = t.Comment(env)
		return text, err
	})
	return markdown, mentions
}

// Line renders one line of text.
func (r *Renderer) Line(key string, t *eval.Template) string { return r.Text(key, t, t.Line) }

// Names renders one name or a list of them. A ticket or a person stands for its id.
func (r *Renderer) Names(key string, data *eval.Data) (names []string) {
	v, err := data.Value(r.Env)
	r.Keep(err)
	if err != nil || data == nil {
		return nil
	}
	items, ok := v.([]any)
	if !ok {
		items = []any{v}
	}
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			item = object["id"]
		}
		name := strings.TrimSpace(eval.Text(item))
		if _, nested := item.([]any); nested || name == "" {
			r.Keep(Faultf("%s must be a name or a list of names, and one of them is empty or a list", key))
			return nil
		}
		names = append(names, name)
	}
	return names
}

// Literals returns the names in data that are written out.
func Literals(data *eval.Data) []strict.At[string] {
	if data == nil {
		return nil
	}
	var list []strict.At[string]
	for _, n := range append([]*strict.Node{data.Node()}, data.Node().Items...) {
		if n.Scalar() && !strings.Contains(n.Text, "{{") {
			list = append(list, strict.At[string]{Value: n.Text, Pos: n.Pos})
		}
	}
	return list
}
