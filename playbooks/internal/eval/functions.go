package eval

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"docket/internal/text"
	"docket/playbooks/internal/plain"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// What one evaluation may use. Both are counts and not times, so an expression
// that passes on one machine passes on all.
const (
	maxWork   = 4 * run.MaxOutput // in values touched
	maxMemory = 2 * run.MaxOutput // in list items and bytes made

	textPerUnit = 8  // the bytes of text that count as one value
	sortWeight  = 16 // about the logarithm of the longest list
	meterName   = "$meter"
)

var errWork = errors.New("it is too much work for an expression; do this in a run step")

// meter counts the work of one evaluation.
type meter struct {
	left     int
	now      time.Time
	mentions *mentions
}

func (m *meter) spend(units int) error {
	if m.left -= units; m.left < 0 {
		return errWork
	}
	return nil
}

// weigh charges for every part of v, each time that it occurs.
func (m *meter) weigh(v any, times int) error { return m.walk(v, times, 0) }

func (m *meter) walk(v any, times, depth int) error {
	err := m.spend(times)
	if depth > run.MaxDepth {
		return errDeep
	}
	switch v := reflect.ValueOf(v); v.Kind() {
	case reflect.String:
		return m.spend(times * (v.Len() / textPerUnit))
	case reflect.Float64: // as text, 1e300 has 300 digits
		_, bits := math.Frexp(v.Float())
		err = m.spend(times * (max(bits, -bits) / 3 / textPerUnit))
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = m.walk(v.Index(i).Interface(), times, depth+1)
		}
	case reflect.Map:
		for it := v.MapRange(); err == nil && it.Next(); {
			err = cmp.Or(m.walk(it.Key().Interface(), times, depth), m.walk(it.Value().Interface(), times, depth+1))
		}
	}
	return err
}

// functions are what a hardened expression calls. Authors can name those with
// no $. One named for a builtin replaces it, to be exact and repeatable.
var functions = map[string]func(args ...any) (any, error){
	"exists":   total(func(a []any) any { return a[0] != nil }),
	"markdown": total(func(a []any) any { return a[0] }), // see Template.Markdown
	"mention":  mention,
	"plain": total(func(a []any) any {
		return escapeMarkdown(text.OneLine(plain.Text(Text(a[0]))), "", "")
	}),

	"$member": func(a ...any) (any, error) { return member(a[0], a[1], a[2].(link)) },
	"$weigh":  func(a ...any) (any, error) { return a[1], a[0].(*meter).weigh(a[1], a[2].(int)) },
	"$turn":   func(a ...any) (any, error) { return a[1], a[0].(*meter).spend(a[2].(int)) },
	"$text": func(a ...any) (any, error) {
		text, _ := a[1].(string)
		return a[1], a[0].(*meter).weigh(text, 1)
	},
	"$square": func(a ...any) (any, error) {
		times := 1
		if v := reflect.ValueOf(a[1]); v.Kind() == reflect.Slice {
			times += v.Len() / 2
		}
		return a[1], a[0].(*meter).weigh(a[1], times)
	},
	"$bool": func(a ...any) (any, error) {
		if _, ok := a[0].(bool); !ok {
			return nil, notBool(a[0])
		}
		return a[0], nil
	},

	"$inDigits": total(func(a []any) any { return inDigits(a[0]) }),
	"$rounded":  total(func(a []any) any { return rounded(a[0]) }),

	"$now": total(func(a []any) any {
		now := a[0].(*meter).now
		if zone, ok := a[len(a)-1].(*time.Location); ok {
			now = now.In(zone)
		}
		return now
	}),
	"$duration": func(a ...any) (any, error) {
		if d, ok := strict.ParseDuration(fmt.Sprint(a[0])); ok {
			return d, nil
		}
		return time.ParseDuration(fmt.Sprint(a[0]))
	},
	"$fromJSON": func(a ...any) (any, error) {
		if text, ok := a[0].(string); ok {
			return Decode([]byte(text))
		}
		return nil, fmt.Errorf("fromJSON takes text, not %s", describe(a[0]))
	},
	"$keys":    entries(func(key, _ any) any { return key }),
	"$values":  entries(func(_, value any) any { return value }),
	"$toPairs": entries(func(key, value any) any { return []any{key, value} }),
}

// total adapts a function that cannot fail.
func total(f func(args []any) any) func(...any) (any, error) {
	return func(a ...any) (any, error) { return f(a), nil }
}

// entries returns a function that lists an object in the order of its keys.
func entries(pick func(key, value any) any) func(...any) (any, error) {
	return func(a ...any) (any, error) {
		object := reflect.ValueOf(a[0])
		if object.Kind() != reflect.Map {
			return nil, fmt.Errorf("only an object has keys and values, and this is %s", describe(a[0]))
		}
		list := []any{}
		for _, key := range sortedKeys(object) {
			list = append(list, pick(key.Interface(), object.MapIndex(key).Interface()))
		}
		return list, nil
	}
}

func sortedKeys(object reflect.Value) []reflect.Value {
	keys := object.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return keys
}

// member reads a key or an index. What is missing is an error unless l allows it.
func member(of, key any, l link) (any, error) {
	v := reflect.ValueOf(of)
	index, isIndex := key.(int)
	switch {
	case v.Kind() == reflect.Map && key != nil && reflect.TypeOf(key).AssignableTo(v.Type().Key()):
		if found := v.MapIndex(reflect.ValueOf(key)); found.IsValid() {
			return found.Interface(), nil
		}
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && isIndex && -v.Len() <= index && index < v.Len():
		return v.Index((index + v.Len()) % v.Len()).Interface(), nil
	}
	if l.soft || l.after && of == nil {
		return nil, nil
	}
	return nil, missing(of, key, l.of)
}

// labelled returns the keys that are a name and an id, as those of fields that share a name are.
func labelled(name string, keys []string) (found []string) {
	for _, key := range keys {
		if strings.HasPrefix(key, name+" (") {
			found = append(found, fmt.Sprintf("[%q]", key))
		}
	}
	return found
}

func missing(of, key any, name string) error {
	key = inDigits(key)
	const way = "; where that is expected, ask with exists() or use ?."
	object, _ := of.(map[string]any)
	status, isStep := object["status"].(string)
	switch v := reflect.ValueOf(of); {
	case isStep && key == "output":
		return fmt.Errorf("%s has no output, because its status is %s%s", name, status, way)
	case v.Kind() == reflect.Map:
		var known []string
		for _, k := range sortedKeys(v) {
			known = append(known, fmt.Sprint(k))
		}
		if doubles := labelled(fmt.Sprint(key), known); len(doubles) > 1 {
			return fmt.Errorf("the name %q fits more than one of %s; write %s", key, name, strict.Or(doubles))
		}
		if near, ok := strict.Nearest(fmt.Sprint(key), known); ok {
			return fmt.Errorf("%s has no %v; did you mean %q?", name, key, near)
		}
		return fmt.Errorf("%s has no %v%s", name, key, way)
	case v.Kind() == reflect.Slice:
		return fmt.Errorf("%s is a list of %d, with nothing at %v", name, v.Len(), key)
	}
	return fmt.Errorf("%s is %s, so it has no %v", name, describe(of), key)
}
