package clickupsim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"docket/internal/simnet"
)

// accepts checks a value, in the form of [Task.Fields], for the field with that name.
func (l *list) accepts(name string, value any) error {
	i := slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return errField
	}
	f, ok := l.Fields[i], true
	switch v := value.(type) {
	case nil:
	case string:
		ok = f.Type == "drop_down" && slices.Contains(f.Options, v) ||
			!slices.Contains([]string{"drop_down", "labels", "users", "date", "checkbox"}, f.Type)
	case []string:
		ok = f.Type == "users" || f.Type == "labels" && len(without(v, f.Options...)) == 0
	case time.Time:
		ok = f.Type == "date"
	case bool:
		ok = f.Type == "checkbox"
	default:
		ok = !slices.Contains([]string{"drop_down", "labels", "users", "date", "checkbox", "text", "short_text"}, f.Type)
	}
	if !ok {
		return errFieldValue
	}
	return nil
}

func (f Field) optionID(name string) string {
	return fmt.Sprintf("00000000-0000-4000-9000-%012x", simnet.Hash(f.ID+name)>>16)
}

func (f Field) option(id string) (string, bool) {
	i := slices.IndexFunc(f.Options, func(name string) bool { return f.optionID(name) == id })
	if i < 0 {
		return "", false
	}
	return f.Options[i], true
}

type wireField struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Type     string `json:"type"`
	Config   object `json:"type_config"`
	Created  string `json:"date_created"`
	Hidden   bool   `json:"hide_from_guests"`
	Value    any    `json:"value,omitempty"`
	Required bool   `json:"required"`
}

func (s *Sim) wireField(f Field, value any) wireField {
	w := wireField{ID: f.ID, Name: s.nameOf(f.ID, f.Name), Type: f.Type, Config: object{}, Created: "946684800000", Value: value}
	switch f.Type {
	case "drop_down":
		w.Config["options"] = each(f.Options, func(name string) object {
			id := f.optionID(name)
			return object{"id": id, "name": s.nameOf(id, name), "color": "#ae7dff", "orderindex": s.count(slices.Index(f.Options, name))}
		})
	case "labels":
		w.Config["options"] = each(f.Options, func(name string) object {
			id := f.optionID(name)
			return object{"id": id, "label": s.nameOf(id, name), "color": "#ae7dff"}
		})
	}
	switch v := value.(type) {
	case string:
		if f.Type == "drop_down" {
			w.Value = s.count(slices.Index(f.Options, v))
		}
	case []string:
		if w.Value = each(v, f.optionID); f.Type == "users" {
			w.Value = each(v, s.wireUser)
		}
	case time.Time:
		w.Value = date(v)
	case float64:
		w.Value = strconv.FormatFloat(v, 'f', -1, 64)
	case int, bool:
		w.Value = fmt.Sprint(v)
	}
	return w
}

func (s *Sim) getFields(x *exchange) (any, error) {
	return object{"fields": each(x.list.Fields, func(f Field) wireField { return s.wireField(f, nil) })}, nil
}

func (l *list) fieldByID(id string) (Field, error) {
	i := slices.IndexFunc(l.Fields, func(f Field) bool { return f.ID == id })
	if i < 0 {
		return Field{}, errField
	}
	return l.Fields[i], nil
}

// fieldBody is a value that is written to a custom field. Only a new task's has an id.
type fieldBody struct {
	ID      string
	Value   json.RawMessage
	Options struct{ Time bool } `json:"value_options"`
}

func (s *Sim) changeField(x *exchange) (any, error) {
	f, err := s.listByID[x.state.List].fieldByID(x.params["field"])
	if err != nil {
		return nil, err
	}
	if x.Op == OpClearField {
		return object{}, s.setField(x.actor(), x.ticket, f.Name, nil)
	}
	var body fieldBody
	if err := x.decode(&body); err != nil {
		return nil, err
	}
	value, err := s.written(x, f, body, x.state.Fields[f.Name])
	if err != nil {
		return nil, err
	}
	return object{}, s.setField(x.actor(), x.ticket, f.Name, value)
}

// written returns what a field holds after a write, and counts that.
func (s *Sim) written(x *exchange, f Field, body fieldBody, old any) (any, error) {
	value, err := f.read(body.Value, old)
	if err != nil {
		return nil, err
	}
	if date, ok := value.(time.Time); ok && !body.Options.Time {
		value = s.byID[x.User].Day(date)
	}
	s.fieldWrites++
	if s.switches.FieldWrites > 0 && s.fieldWrites > s.switches.FieldWrites {
		return nil, errFieldWrites
	}
	return value, nil
}

// Day returns what ClickUp keeps when the user gives a date without a time: 04:00 of
// the day that it is for them. It panics if their zone does not exist.
func (u User) Day(date time.Time) time.Time {
	zone, _ := time.LoadLocation(u.Timezone)
	year, month, day := date.In(zone).Date()
	return time.Date(year, month, day, 4, 0, 0, 0, zone).UTC()
}

// read turns a value from the wire into the form of [Task.Fields].
func (f Field) read(data json.RawMessage, old any) (any, error) {
	switch f.Type {
	case "drop_down":
		if i, err := parse[int](data); err == nil && i >= 0 && i < len(f.Options) {
			return f.Options[i], nil
		}
		id, _ := parse[string](data)
		if name, ok := f.option(id); ok {
			return name, nil
		}
		return nil, errOption
	case "labels":
		ids, err := parse[[]string](data)
		return each(ids, func(id string) string { name, _ := f.option(id); return name }), err
	case "users":
		change, err := parse[setChange](data)
		users, _ := old.([]string)
		add, remove := change.ids()
		return without(with(users, add...), remove...), err
	case "date":
		ms, err := parse[int64](data)
		return time.UnixMilli(ms).UTC(), err
	case "number", "currency", "emoji":
		return parse[float64](data)
	default:
		return parse[any](data)
	}
}

func parse[T any](data json.RawMessage) (T, error) {
	var v T
	if json.Unmarshal(data, &v) != nil {
		return v, errFieldValue
	}
	return v, nil
}
