package strict

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// At is a value with its position. The position is zero if the key is absent.
type At[T any] struct {
	Value T
	Pos   Pos
}

// Set reports whether the file has the value.
func (a At[T]) Set() bool { return a.Pos.Line > 0 }

func (a *At[T]) parts() (reflect.Value, *Pos) { return reflect.ValueOf(&a.Value).Elem(), &a.Pos }

type positioned interface {
	parts() (reflect.Value, *Pos)
}

// Values returns the values of a list without their positions.
func Values[T any](list []At[T]) []T {
	var values []T
	for _, item := range list {
		values = append(values, item.Value)
	}
	return values
}

var (
	durationType = reflect.TypeFor[time.Duration]()
	nodeType     = reflect.TypeFor[*Node]()
	posType      = reflect.TypeFor[Pos]()
)

// field is one key of a struct. That of a Pos field is empty.
type field struct {
	reflect.StructField
	key      string
	required bool
	short    bool
}

var declared sync.Map // from a struct's type to its []field

// fieldsOf returns the fields of a struct that have keys. The caller must not change them.
func fieldsOf(t reflect.Type) []field {
	if known, ok := declared.Load(t); ok {
		return known.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		key, option, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			for _, inner := range fieldsOf(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields = append(fields, inner)
			}
		case key != "" && key != "-", f.Type == posType && f.IsExported():
			fields = append(fields, field{f, key, strings.Contains(option, "required"), strings.Contains(option, "short")})
		}
	}
	declared.Store(t, fields)
	return fields
}

// Keys returns the keys that the struct T declares.
func Keys[T any]() []string { return keysOf(fieldsOf(reflect.TypeFor[T]())) }

func keysOf(fields []field) []string {
	keys := make([]string, 0, len(fields))
	for _, f := range fields {
		if f.key != "" {
			keys = append(keys, f.key)
		}
	}
	return keys
}

func choices(tag reflect.StructTag) []string {
	return strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' })
}
