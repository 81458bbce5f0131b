// Package eval computes what a playbook leaves open until it runs.
//
// An [Expr] is an expr-lang expression, made strict and bounded: a missing path
// is an error, and an evaluation has a fixed allowance of work. A [Template] is
// text with {{ expressions }}, rendered for the place where it goes, and [Data]
// is a tree of templates. All three compile as they are decoded from YAML. A
// [Schema] checks values when they exist, and its [Type] lets a [Scope] check
// expressions before they do.
//
// A value is nil, bool, int, float64, string, []any or map[string]any, or a
// [json.Number] for a number with more digits than those hold. Nothing here reads a
// clock or depends on the order of a map, so equal inputs give equal results.
package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"docket/playbooks/run"
)

var errDeep = fmt.Errorf("it is nested more than %d levels deep", run.MaxDepth)

// Decode reads one JSON value. Integers keep every digit.
func Decode(data []byte) (any, error) {
	var v any
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err := d.Decode(&v); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, err
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the first value")
	}
	return ValueOf(v)
}

// Encode returns the JSON of a value, with its keys in order and its numbers in plain digits.
func Encode(v any) run.JSON {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	if err := e.Encode(inDigits(v)); err != nil {
		panic(fmt.Sprintf("eval: %T is not a value: %v", v, err))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Text returns a string as it is, null as nothing, and any other value as JSON.
func Text(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	return string(Encode(v))
}

// ValueOf converts Go data to a value. A struct becomes an object with all of
// its JSON keys, so that expressions find the empty ones too.
func ValueOf(v any) (any, error) { return convert(v, 0) }

func convert(v any, depth int) (any, error) {
	if depth > run.MaxDepth {
		return nil, errDeep
	}
	switch v := v.(type) {
	case nil, bool, int, string:
		return v, nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, errors.New("the result is not a finite number")
		}
		return v, nil
	case json.Number:
		return number(v)
	case run.JSON:
		if len(v) == 0 {
			return nil, nil
		}
		return Decode(v)
	case *time.Time:
		return convert(*cmp.Or(v, new(time.Time)), depth)
	case time.Time:
		if v.IsZero() {
			return nil, nil
		}
		return v.Format(time.RFC3339), nil
	case time.Duration, time.Month, time.Weekday, *time.Location:
		return fmt.Sprint(v), nil
	}
	return convertReflected(reflect.ValueOf(v), depth+1)
}

func convertReflected(v reflect.Value, depth int) (_ any, err error) {
	object := map[string]any{}
	switch {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanInt():
		return int(v.Int()), nil
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		list := make([]any, v.Len())
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = convert(v.Index(i).Interface(), depth)
		}
		return list, err
	case v.Kind() == reflect.Map:
		for it := v.MapRange(); err == nil && it.Next(); {
			object[fmt.Sprint(inDigits(it.Key().Interface()))], err = convert(it.Value().Interface(), depth)
		}
	case v.Kind() == reflect.Struct:
		for i := 0; i < v.NumField() && err == nil; i++ {
			if key := jsonKey(v.Type().Field(i)); key != "" {
				object[key], err = convert(v.Field(i).Interface(), depth)
			}
		}
	default:
		err = fmt.Errorf("the result is a %s, which JSON cannot hold", v.Kind())
	}
	return object, err
}

// jsonKey returns the name under which expressions see a field, or "" if they do not.
func jsonKey(f reflect.StructField) string {
	if f.Tag.Get("expr") == "-" {
		return ""
	}
	key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return key
}

// Rewrite returns v with f applied to every string, key and number, and whether
// that changed anything. A number that f changes becomes a string.
func Rewrite(v any, f func(string) string) (_ any, changed bool) {
	switch v := v.(type) {
	case nil, bool:
		return v, false
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			var c bool
			list[i], c = Rewrite(item, f)
			changed = changed || c
		}
		return list, changed
	case map[string]any:
		object := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			item, c := Rewrite(v[key], f)
			renamed := f(key)
			object[renamed], changed = item, changed || c || renamed != key
		}
		return object, changed
	}
	before := Text(v)
	if after := f(before); after != before {
		return after, true
	}
	return v, false
}

// describe names the type of a value for a message.
func describe(v any) string { return kindOf(v).String() }
