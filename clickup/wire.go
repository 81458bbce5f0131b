package clickup

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// decode is [json.Unmarshal], except that a value of an unexpected type is left
// at its zero. Callers check for what they cannot do without.
func decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// text is a scalar, whether or not it comes in quotes. Anything else is empty.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		// Go's escapes are JSON's but for two rare ones, and this spares the decoder two more passes.
		if s, err := strconv.Unquote(string(data)); err == nil {
			*t = text(s)
			return nil
		}
		return json.Unmarshal(data, (*string)(t))
	case '{', '[', 'n':
		*t = ""
	default:
		*t = text(data)
	}
	return nil
}

func (t text) float() (float64, bool) {
	f, err := strconv.ParseFloat(string(t), 64)
	return f, err == nil && f-f == 0 // neither NaN nor infinite
}

// int drops any fraction, and is 0 for what is no number.
func (t text) int() int64 {
	if f, ok := t.float(); ok && -1<<53 <= f && f <= 1<<53 {
		return int64(f)
	}
	return 0
}

// time reads Unix milliseconds.
func (t text) time() time.Time {
	if t.int() == 0 {
		return time.Time{}
	}
	return time.UnixMilli(t.int()).UTC()
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// flag is true for any value but null, false, 0 and the empty string.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	switch string(bytes.Trim(data, `"`)) {
	case "null", "false", "0", "":
		*f = false
	default:
		*f = true
	}
	return nil
}

type wireUser struct{ ID, Username, Email, Timezone text }

func (u wireUser) user() User {
	return User{ID: string(u.ID), Name: string(u.Username), Email: string(u.Email), Timezone: string(u.Timezone)}
}

type wireStatus struct{ ID, Status, Type, Orderindex text }

func (s wireStatus) status() Status {
	return Status{Name: string(s.Status), Type: StatusType(s.Type), ID: string(s.ID)}
}

// each converts the items of a slice. It keeps nil for none.
func each[From, To any](items []From, convert func(From) To) []To {
	var out []To
	for _, item := range items {
		out = append(out, convert(item))
	}
	return out
}

// userNumbers returns user ids in the form in which ClickUp takes them.
func userNumbers(ids []string) ([]int64, error) {
	numbers := make([]int64, len(ids))
	for i, id := range ids {
		var err error
		if numbers[i], err = strconv.ParseInt(id, 10, 64); err != nil {
			return nil, errors.New(strconv.Quote(id) + " is not a user's id")
		}
	}
	return numbers, nil
}

// change is how ClickUp takes an edit of a set.
type change[T any] struct {
	Add []T `json:"add"`
	Rem []T `json:"rem"`
}
