package eval

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// number returns the value of a JSON number. It stays a [json.Number] only if it is
// written out, and neither an int nor a float64 would give its digits back.
func number(n json.Number) (any, error) {
	written := string(n)
	if i, err := strconv.Atoi(written); err == nil {
		return i, nil
	}
	f, err := n.Float64()
	if err != nil {
		return nil, errors.New("it holds a number that is too large")
	}
	if strings.Contains(written, ".") {
		written = strings.TrimSuffix(strings.TrimRight(written, "0"), ".")
	}
	if strings.ContainsAny(written, "eE") || written == "-0" || written == digits(f) {
		return f, nil
	}
	return json.Number(written), nil
}

// digits writes a number as people do: with no exponent, and no sign on a zero.
func digits(f float64) string {
	if f == 0 {
		return "0"
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// inDigits returns v with each float64 in the form that encoding/json and fmt print as
// its [digits]. Every number that becomes text goes through here.
func inDigits(v any) any {
	return mapLeaves(v, func(leaf any) any {
		if f, ok := leaf.(float64); ok && f-f == 0 { // neither infinite nor NaN
			return json.Number(digits(f))
		}
		return leaf
	})
}

// rounded returns v ready for arithmetic, with a float64 for each fraction that has more
// digits than one holds. A whole number stays, since two ids must never pass for one.
func rounded(v any) any {
	return mapLeaves(v, func(leaf any) any {
		if n, ok := leaf.(json.Number); ok && strings.Contains(string(n), ".") {
			f, _ := n.Float64() // number has checked it
			return f
		}
		return leaf
	})
}

// mapLeaves returns a copy of v with f applied to all that is neither list nor object.
func mapLeaves(v any, f func(any) any) any {
	switch v := v.(type) {
	case []any:
		list := slices.Clone(v)
		for i, item := range v {
			list[i] = mapLeaves(item, f)
		}
		return list
	case map[string]any:
		object := maps.Clone(v)
		for key, item := range v {
			object[key] = mapLeaves(item, f)
		}
		return object
	}
	return f(v)
}
