package eval

import (
	"errors"
	"fmt"
)

// Overlay lays each object over those before it, with its values converted to t's types.
func (t *Type) Overlay(sources ...any) (map[string]any, error) {
	input := map[string]any{}
	for _, source := range sources {
		object, ok := source.(map[string]any)
		if !ok && source != nil {
			return nil, errors.New("its input must be an object")
		}
		for key, v := range object {
			// An unset field counts as left out, so that a default can apply.
			if field, _ := t.Field(key); v != nil || field.Can(Null) && (field == nil || field.Default == nil) {
				input[key] = field.Coerce(v)
			}
		}
	}
	return input, nil
}

// Takes returns what a value must be instead, if none of the given type could be converted
// to one of type t.
func (t *Type) Takes(given *Type) error {
	if given != nil && len(given.Enum) == 1 {
		return t.Admits(t.Coerce(given.Enum[0]))
	}
	if given.Can(String|Null) || t.Can(given.Kinds) || given.Can(Number) && t.Can(String) {
		return nil
	}
	return fmt.Errorf("must be %s, and this is %s", t.Kinds, given.Kinds)
}
