package supervisor

import (
	"bytes"
	"reflect"
	"testing"
)

// fill gives every field below v a value of its own.
func fill(v reflect.Value, n *int) {
	*n += 1001
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	case reflect.Slice:
		v.Set(reflect.ValueOf([]string{"", "\x00\xff" + string(rune(*n))}))
	case reflect.String:
		v.SetString(string(rune(*n)))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*n).Convert(v.Type()))
	}
}

func TestEveryFieldOfAMessageArrives(t *testing.T) {
	for sent, got := range map[Message]Message{new(Program): new(Program), new(Report): new(Report)} {
		fill(reflect.ValueOf(sent).Elem(), new(int))
		var pipe bytes.Buffer
		if err := Send(&pipe, sent); err != nil {
			t.Fatal(err)
		}
		if Receive(bytes.NewReader(pipe.Bytes()[:pipe.Len()-1]), got) == nil {
			t.Error("a message that is cut short has arrived")
		}
		pipe.WriteByte(0)
		if err := Receive(&pipe, got); err != nil || !reflect.DeepEqual(sent, got) || pipe.Len() != 1 {
			t.Errorf("sent %+v, and got %+v with %d bytes left: %v", sent, got, pipe.Len(), err)
		}
	}
}
