package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/strict"
)

// Coerce converts typed text to what t asks for, and a number to text where
// only text will do. What does not convert is left for the schema to refuse.
func (t *Type) Coerce(v any) any {
	if t == nil {
		return v
	}
	switch v := v.(type) {
	case string:
		return t.parse(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = t.Elem.Coerce(item)
		}
		return items
	}
	if kindOf(v) == Number && !t.Can(Number) && t.Can(String) {
		return t.parse(Text(v))
	}
	return v
}

// alike returns the index of the choice that is typed in another case, or else of the one
// that an editor has given other blanks, quotation marks or accents. Without one it is -1.
func alike(choices []string, typed string) int {
	i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, typed) })
	if i >= 0 || len(choices) == 0 {
		return i
	}
	looks := text.Looks(typed)
	return slices.IndexFunc(choices, func(c string) bool { return text.Looks(c) == looks })
}

func (t *Type) parse(text string) any {
	choices := t.choices()
	if i := slices.Index(choices, text); i >= 0 {
		return t.Enum[i]
	} else if i := alike(choices, text); i >= 0 {
		return t.Enum[i]
	}
	if t.Can(String) {
		return text
	}
	if i := slices.Index([]string{"true", "yes", "on", "false", "no", "off"}, strings.ToLower(text)); i >= 0 && t.Can(Bool) {
		return i < 3
	}
	if v, err := Decode([]byte(text)); err == nil && t.Can(kindOf(v)) {
		return t.Coerce(v)
	}
	if t.Can(List) {
		items := []any{}
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" && t.Elem.kinds()&List == 0 {
				items = append(items, t.Elem.Coerce(item))
			} else if item != "" {
				return text
			}
		}
		return items
	}
	return text
}

// ErrMissing is the error of [Type.Complete] for a key that is required.
var ErrMissing = errors.New("is missing")

// Complete fills in the defaults of an object of type t. It returns an error,
// in a person's words, for the commonest things that t's schema would refuse.
func (t *Type) Complete(object map[string]any) error {
	for _, key := range t.Keys() {
		field := t.Fields[key]
		v, given := object[key]
		switch err := field.Admits(v); {
		case !given && field != nil && field.Default != nil:
			object[key] = field.Default
		case !given && slices.Contains(t.Required, key):
			return fmt.Errorf("%s %w", key, ErrMissing)
		case given && err != nil:
			return fmt.Errorf("%s %w", key, err)
		}
	}
	return nil
}

// Admits returns what a value must be instead, if its kind or an enum rules it out.
func (t *Type) Admits(v any) error {
	if choices := t.choices(); choices != nil && !slices.Contains(choices, Text(v)) {
		return fmt.Errorf("must be %s", strict.Or(choices))
	}
	if !t.Can(kindOf(v)) {
		return fmt.Errorf("must be %s", t.Kinds)
	}
	return nil
}
