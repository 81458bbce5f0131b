package eval

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// Kinds is a set of JSON types. The empty set stands for any type.
type Kinds uint8

// The JSON types.
const (
	Null Kinds = 1 << iota
	Bool
	Number
	String
	List
	Object
)

// Allows reports whether a value of one of these kinds can be of one of others.
func (k Kinds) Allows(others Kinds) bool { return k == 0 || others == 0 || k&others != 0 }

func (k Kinds) String() string {
	var names []string
	for i, name := range []string{"null", "true or false", "a number", "text", "a list", "an object"} {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if names == nil {
		return "another kind of value"
	}
	return strict.Or(names)
}

func kindOf(v any) Kinds {
	switch v.(type) {
	case nil:
		return Null
	case bool:
		return Bool
	case int, float64, json.Number:
		return Number
	case string:
		return String
	case []any:
		return List
	case map[string]any:
		return Object
	}
	return 0
}

// Type is what is known of a value before it exists. A nil Type is unknown.
type Type struct {
	Kinds Kinds
	Enum  []any // the only values that it can have
	Elem  *Type // of a list's items, or of the keys of an object that Fields leaves out

	// Fields are the keys of an object. If it is nil, or Open is set, there can
	// be others. Absent says why a key that one might expect is not among them.
	Fields   map[string]*Type
	Open     bool
	Absent   map[string]string
	Required []string
	Caveats  map[string]string // why a key among Fields may be missing all the same

	Default any
	Hint    string // how to get a value that has keys, if this one has none

	lenient bool // its schema does not forbid other keys
	partial bool // its schema contains itself, and is still being read
}

// Is returns the type of any value of the given kinds.
func Is(k Kinds) *Type { return &Type{Kinds: k} }

// ListOf returns the type of a list.
func ListOf(elem *Type) *Type { return &Type{Kinds: List, Elem: elem} }

// ObjectOf returns the type of an object with exactly these keys.
func ObjectOf(fields map[string]*Type) *Type { return &Type{Kinds: Object, Fields: fields} }

// OneOf returns the type of the given words.
func OneOf[S ~string](words ...S) *Type {
	t := Is(String)
	for _, word := range words {
		t.Enum = append(t.Enum, string(word))
	}
	return t
}

// TypeFor returns the type of what [ValueOf] makes of a T. The caller may change it and set
// its fields, but the types of those are shared.
func TypeFor[T any]() *Type { return reflected(reflect.TypeFor[T]()) }

var structFields sync.Map // from a struct's type to its map[string]*Type

func fieldTypes(t reflect.Type) map[string]*Type {
	if known, ok := structFields.Load(t); ok {
		return known.(map[string]*Type)
	}
	fields := map[string]*Type{}
	for f := range t.Fields() {
		if f.IsExported() {
			fields[jsonKey(f)] = reflected(f.Type)
		}
	}
	structFields.Store(t, fields)
	return fields
}

func reflected(t reflect.Type) *Type {
	switch {
	case t == reflect.TypeFor[run.JSON](), t == reflect.TypeFor[*time.Time]():
		return nil
	case t == reflect.TypeFor[time.Time](), t.Kind() == reflect.String:
		return Is(String)
	case t.Kind() == reflect.Bool:
		return Is(Bool)
	case t.Kind() == reflect.Slice:
		return ListOf(reflected(t.Elem()))
	case t.Kind() == reflect.Map:
		return &Type{Kinds: Object, Elem: reflected(t.Elem())}
	case t.Kind() == reflect.Struct:
		return ObjectOf(maps.Clone(fieldTypes(t)))
	}
	return Is(Number)
}

func (t *Type) kinds() Kinds {
	if t == nil {
		return 0
	}
	return t.Kinds
}

// Can reports whether the value can be of one of the given kinds.
func (t *Type) Can(k Kinds) bool { return t.kinds().Allows(k) }

// Items returns the type of a list's items.
func (t *Type) Items() *Type {
	if t == nil {
		return nil
	}
	return t.Elem
}

// Keys returns the known keys of an object, in order.
func (t *Type) Keys() []string {
	if t == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(t.Fields))
}

// Field returns the type of a key, and whether the object can have it.
func (t *Type) Field(key string) (*Type, bool) {
	if t == nil {
		return nil, true
	}
	if field, ok := t.Fields[key]; ok {
		return field, true
	}
	return t.Elem, t.Fields == nil || t.Open
}

// choices returns the values of an enum as text.
func (t *Type) choices() []string {
	var words []string
	if t != nil {
		for _, v := range t.Enum {
			words = append(words, Text(v))
		}
	}
	return words
}
