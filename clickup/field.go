package clickup

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

type wireField struct {
	ID, Name, Type text
	Value          json.RawMessage
	Config         struct{ Options []wireOption } `json:"type_config"`
}

type wireOption struct{ ID, Name, Label, Orderindex text }

func (o wireOption) option() Option {
	return Option{ID: string(o.ID), Name: string(cmp.Or(o.Name, o.Label))}
}

func (w wireField) field() Field {
	f := Field{ID: string(w.ID), Name: string(w.Name), Type: string(w.Type), Options: each(w.Config.Options, wireOption.option)}
	if unset(w.Value) {
		return f
	}
	if w.Type == "users" {
		f.Options = each(as[[]wireUser](w.Value), func(u wireUser) Option {
			return Option{ID: string(u.ID), Name: string(cmp.Or(u.Email, u.Username, u.ID))}
		})
	}
	f.Chosen = w.chosen(f.Options)
	f.Value = w.Value // what is not understood is passed on as it came
	if value, ok := w.readable(f.Options); ok {
		if data, err := json.Marshal(value); err == nil {
			f.Value = data
		}
	}
	return f
}

func unset(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]"}, string(bytes.TrimSpace(value)))
}

// as decodes what it can of data.
func as[T any](data []byte) T {
	var v T
	_ = decode(data, &v) // what is not JSON reads as the zero value, like any other mismatch
	return v
}

// readable returns the value as a person reads it.
func (w wireField) readable(options []Option) (any, bool) {
	scalar := as[text](w.Value)
	switch w.Type {
	case "drop_down":
		o, ok := w.option(scalar)
		return o.Name, ok
	case "labels":
		return each(as[[]text](w.Value), func(id text) string {
			o, _ := w.option(id)
			return cmp.Or(o.Name, string(id))
		}), scalar == ""
	case "number", "currency", "emoji", "formula":
		return scalar.float()
	case "checkbox":
		return as[flag](w.Value), true
	case "date":
		_, ok := scalar.float()
		return time.UnixMilli(scalar.int()).UTC().Format(time.RFC3339Nano), ok
	case "users":
		return each(options, func(o Option) string { return o.Name }), len(options) > 0
	case "tasks", "list_relationship":
		return each(as[[]wireName](w.Value), func(t wireName) text { return t.ID }), scalar == ""
	}
	return nil, false
}

// chosen returns the ids of the options or people that the value holds.
func (w wireField) chosen(options []Option) []string {
	switch w.Type {
	case "drop_down":
		if o, ok := w.option(as[text](w.Value)); ok {
			return []string{o.ID}
		}
	case "labels":
		return items(w.Value)
	case "users":
		return set(each(options, func(o Option) string { return o.ID }))
	}
	return nil
}

// option finds an option by its id or by its orderindex, which need not be its place.
func (w wireField) option(value text) (Option, bool) {
	index, isIndex := value.float()
	for _, o := range w.Config.Options {
		if own, ok := o.Orderindex.float(); o.ID == value || ok && isIndex && own == index {
			return o.option(), true
		}
	}
	return Option{}, false
}

// SetField sets a custom field of a task. The value has the form of [Field.Value],
// and null clears it. A people field takes user ids; a date may lack its time.
func (c *Client) SetField(ctx context.Context, id string, f Field, value json.RawMessage) error {
	if unset(value) {
		return c.do(ctx, c.onTask(http.MethodDelete, id, "field", f.ID), nil)
	}
	write, err := f.write(value)
	if err != nil {
		return err
	}
	k := c.onTask(http.MethodPost, id, "field", f.ID)
	k.json = write
	return c.do(ctx, k, nil)
}

// Holds reports whether the field has that value already. Its error is the one
// with which [Client.SetField] would refuse the value.
func (f Field) Holds(value json.RawMessage) (bool, error) {
	if unset(value) {
		return f.Value == nil, nil
	}
	want, err := f.write(value)
	if err != nil || f.Value == nil {
		return false, err
	}
	if date, ok := f.date(); ok && want.Options == nil { // a day, whatever hour ClickUp gave it
		return f.Calendar.dayOf(date) == string(as[text](value)), nil
	}
	if f.Chosen != nil && f.Type != "users" { // by id, since options can share a name
		ids, err := f.optionIDs(value)
		return slices.Equal(ids, f.Chosen), err
	}
	have, err := f.write(f.Value)
	return err == nil && reflect.DeepEqual(have.Value, want.Value), nil
}

type fieldWrite struct {
	Value   any             `json:"value"`
	Options map[string]bool `json:"value_options,omitempty"`
}

func (f Field) write(value json.RawMessage) (fieldWrite, error) {
	w, err := f.encode(value)
	if err != nil {
		return w, fmt.Errorf("the field %q cannot be set to %.80s: %w", f.Name, value, err)
	}
	return w, nil
}

func (f Field) encode(value json.RawMessage) (w fieldWrite, err error) {
	scalar := as[text](value)
	takesList := slices.Contains([]string{"labels", "users", "tasks", "list_relationship"}, f.Type)
	if names := items(value); takesList && (len(names) == 0 || names[0] == "") {
		return w, errors.New("it takes a list of names or ids")
	}
	switch f.Type {
	case "text", "short_text", "url", "email", "phone":
		if w.Value = scalar; scalar == "" {
			err = errors.New("it takes text")
		}
	case "number", "currency", "emoji":
		var ok bool
		if w.Value, ok = scalar.float(); !ok {
			err = errors.New("it takes a number")
		}
	case "checkbox":
		if w.Value, err = strconv.ParseBool(string(scalar)); err != nil {
			err = errors.New("it takes true or false")
		}
	case "date":
		return f.Calendar.encode(string(scalar))
	case "drop_down":
		w.Value, err = f.optionID(string(scalar))
	case "labels":
		w.Value, err = f.optionIDs(value)
	case "users":
		w.Value, err = f.encodeUsers(value)
	case "tasks", "list_relationship":
		w.Value = replace(items(f.Value), items(value))
	case "formula", "automatic_progress", "rollup":
		err = errors.New("ClickUp computes it")
	default:
		err = json.Unmarshal(value, &w.Value)
	}
	return w, err
}

// items reads a list of scalars, or a single one, as a sorted set.
func items(value json.RawMessage) []string {
	list := as[[]text](value)
	if scalar := as[text](value); scalar != "" {
		list = []text{scalar}
	}
	return set(each(list, func(t text) string { return string(t) }))
}

func set[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}

func (f Field) optionID(name string) (string, error) {
	if fitting := Fitting(f.Options, name); len(fitting) > 0 {
		return fitting[0].ID, Ambiguous("options", name, fitting)
	}
	return "", fmt.Errorf("its options are %s", strings.Join(each(f.Options, func(o Option) string { return strconv.Quote(o.Name) }), ", "))
}

func (f Field) optionIDs(value json.RawMessage) ([]string, error) {
	names := items(value)
	ids := make([]string, len(names))
	for i, name := range names {
		var err error
		if ids[i], err = f.optionID(name); err != nil {
			return nil, err
		}
	}
	return set(ids), nil
}

func (f Field) encodeUsers(value json.RawMessage) (change[int64], error) {
	want, wantErr := userNumbers(each(items(value), func(name string) string {
		o, _ := named(f.Options, name)
		return cmp.Or(o.ID, name)
	}))
	have, haveErr := userNumbers(each(f.Options, func(o Option) string { return o.ID }))
	return replace(have, set(want)), errors.Join(wantErr, haveErr)
}

// replace returns the change that turns one set into another.
func replace[T comparable](have, want []T) change[T] {
	kept := func(item T) bool { return slices.Contains(want, item) }
	return change[T]{Add: append([]T{}, want...), Rem: slices.DeleteFunc(append([]T{}, have...), kept)}
}
