package strict

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Decoder fills Go values from nodes. The zero Decoder is ready to use.
type Decoder struct {
	Faults Faults

	// Expand, if set, rewrites each scalar before it is converted. It adds to
	// Faults itself, and returns false to leave the field as it is. No message
	// of the decoder ever shows what it returned.
	Expand func(text string, at Pos) (string, bool)

	// Optional names keys that may be left out although their fields require them.
	Optional []string

	key    string   // the innermost key, which messages name
	beside []string // the keys that could stand beside it
}

// An Unmarshaler decodes itself from any node but an empty one. It should also
// be a [Describer].
type Unmarshaler interface {
	UnmarshalStrict(d *Decoder, n *Node)
}

// Decode fills what into points to, and reports whether it added no error to
// Faults.
func (d *Decoder) Decode(n *Node, into any) bool {
	before := len(d.Faults)
	v := reflect.ValueOf(into).Elem()
	if n.Kind == Null && v.Kind() == reflect.Struct {
		n = &Node{Pos: n.Pos, Kind: Map} // to report the keys that it needs
	}
	d.value(n, v, "")
	return !d.Faults[before:].Failed()
}

// Mismatch reports that the node is not what its key takes.
func (d *Decoder) Mismatch(n *Node, want string) {
	d.Faults.Errorf(n.Pos, "%s must be %s, not %s", cmp.Or(d.key, "this"), want, n)
}

func (d *Decoder) value(n *Node, v reflect.Value, tag reflect.StructTag) {
	if v.Type() == nodeType {
		v.Set(reflect.ValueOf(n))
		return
	}
	if n.Kind == Null {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case Unmarshaler:
		target.UnmarshalStrict(d, n)
		return
	case positioned:
		inner, pos := target.parts()
		*pos = n.Pos
		d.value(n, inner, tag)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.value(n, v.Elem(), tag)
	case reflect.Struct:
		d.structure(n, v)
	case reflect.Slice:
		d.list(n, v, tag)
	case reflect.Map:
		d.mapping(n, v, tag)
	case reflect.Interface:
		v.Set(reflect.ValueOf(n.Value()))
	default:
		d.scalar(n, v, tag)
	}
}

func (d *Decoder) structure(n *Node, v reflect.Value) {
	fields := fieldsOf(v.Type())
	keys := keysOf(fields)
	outer, beside := d.key, d.beside
	if i := slices.IndexFunc(fields, func(f field) bool { return f.short }); i >= 0 && n.Kind != Map {
		n = &Node{Pos: n.Pos, Kind: Map, Pairs: []Pair{{&Node{Pos: n.Pos, Kind: String, Text: fields[i].key}, n}}}
	}
	if n.Kind != Map {
		d.Mismatch(n, "a mapping with keys such as "+Or(keys[:min(len(keys), 4)]))
		return
	}
	defer func() { d.key, d.beside = outer, beside }()
	var meant []string // a misspelt key is not also reported as missing
	for _, p := range n.Pairs {
		d.key, d.beside = p.Key.Text, keys
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.key == d.key }); {
		case i < 0 && p.Value.Kind == Null && strings.ContainsAny(d.key, " :"):
			d.Faults.Errorf(p.Key.Pos, "%s is read as a key; a colon needs a blank after it, and inside { } a value with a comma needs quotes", p.Key)
		case i < 0 && d.Faults.Many():
			d.Faults.Errorf(p.Key.Pos, "unknown key %s", p.Key)
		case i < 0:
			hint, instead := place{n, fields, outer, beside}.advise(d.key)
			d.Faults.Errorf(p.Key.Pos, "unknown key %s%s", p.Key, hint)
			meant = append(meant, instead)
		default:
			d.value(p.Value, v.FieldByIndex(fields[i].Index), fields[i].Tag)
		}
	}
	for _, f := range fields {
		switch given := n.Get(f.key); {
		case f.key == "":
			v.FieldByIndex(f.Index).Set(reflect.ValueOf(n.Pos))
		case !f.required || slices.Contains(meant, f.key) || given == nil && slices.Contains(d.Optional, f.key):
		case given == nil:
			d.Faults.Errorf(n.Pos, "%q is missing%s", f.key, helpOf(f))
		case given.Kind == Null || given.Kind == String && given.Text == "":
			d.Faults.Errorf(given.Pos, "%q is empty%s", f.key, helpOf(f))
		}
	}
}

func helpOf(f field) string {
	if help := f.Tag.Get("help"); help != "" {
		return ". " + help
	}
	return ""
}

func (d *Decoder) list(n *Node, v reflect.Value, tag reflect.StructTag) {
	items := n.Items
	if n.Kind != List {
		items = []*Node{n}
	}
	list := reflect.MakeSlice(v.Type(), 0, len(items))
	for _, item := range items {
		if item.Kind == Null && v.Type().Elem() != nodeType && v.Type().Elem().Kind() != reflect.Interface {
			d.Faults.Errorf(item.Pos, "this entry of %s is empty; fill it in or remove it", cmp.Or(d.key, "the list"))
			continue
		}
		elem := reflect.New(v.Type().Elem()).Elem()
		d.value(item, elem, tag)
		list = reflect.Append(list, elem)
	}
	v.Set(list)
}

func (d *Decoder) mapping(n *Node, v reflect.Value, tag reflect.StructTag) {
	if n.Kind != Map {
		d.Mismatch(n, "a mapping, such as { name: value }")
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	defer func(key string, beside []string) { d.key, d.beside = key, beside }(d.key, d.beside)
	for _, p := range n.Pairs {
		d.key, d.beside = p.Key.Text, nil
		elem := reflect.New(v.Type().Elem()).Elem()
		d.value(p.Value, elem, tag)
		v.SetMapIndex(reflect.ValueOf(p.Key.Text).Convert(v.Type().Key()), elem)
	}
}

func (d *Decoder) scalar(n *Node, v reflect.Value, tag reflect.StructTag) {
	text, ok := n.Text, n.Scalar()
	if ok && d.Expand != nil {
		if text, ok = d.Expand(text, n.Pos); !ok {
			return
		}
	}
	switch {
	case v.Kind() == reflect.String:
		d.text(n, text, v, choices(tag))
	case v.Kind() == reflect.Bool:
		if i := slices.Index([]string{"true", "yes", "on", "false", "no", "off"}, strings.ToLower(text)); i >= 0 {
			v.SetBool(i < 3)
		} else {
			d.Mismatch(n, "true or false")
		}
	case v.Type() == durationType:
		length, ok := ParseDuration(text)
		if least, _ := ParseDuration(tag.Get("min")); !ok {
			d.Mismatch(n, "a duration with its unit, such as 30s, 10m, 2h or 3d")
		} else if length < least {
			d.Mismatch(n, "at least "+tag.Get("min"))
		} else {
			v.SetInt(int64(length))
		}
	case v.CanInt():
		if i, err := strconv.ParseInt(text, 10, v.Type().Bits()); err != nil {
			d.Mismatch(n, "a whole number")
		} else if d.inRange(n, float64(i), tag) {
			v.SetInt(i)
		}
	default:
		if f, err := strconv.ParseFloat(text, 64); err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			d.Mismatch(n, "a number")
		} else if d.inRange(n, f, tag) {
			v.SetFloat(f)
		}
	}
}

func (d *Decoder) text(n *Node, text string, v reflect.Value, choices []string) {
	switch {
	case !n.Scalar():
		d.Mismatch(n, "text")
	case len(choices) > 0 && !slices.Contains(choices, text):
		d.Faults.Errorf(n.Pos, "%s cannot be %s%s", cmp.Or(d.key, "this"), n, Suggest(n.Text, choices))
	default:
		v.SetString(text)
	}
}

func (d *Decoder) inRange(n *Node, f float64, tag reflect.StructTag) bool {
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && f < least {
		d.Mismatch(n, "at least "+tag.Get("min"))
		return false
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && f > most {
		d.Mismatch(n, "at most "+tag.Get("max"))
		return false
	}
	return true
}
