package llm

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAModelThatGetsNowhereIsStopped(t *testing.T) {
	// A word is a call. One with w writes, x fails and d is denied; | is a message from docket.
	for calls, want := range map[string]string{
		"a a":               "<nil>",
		"a a a":             "in a loop",
		"a b a b a":         "in a loop",
		"a w1 a w2 a w3 a":  "<nil>",
		"w1 a w1 a w1":      "in a loop",
		"w1 w1 w1":          "in a loop",
		"a a | a a":         "<nil>",
		"x1 x2 a x3 x4":     "<nil>",
		"x1 x2 x3":          "3 tool calls in a row failed",
		"d1 a d2 b d3":      "3 of the model's tool calls were denied",
		"w1 w2 w1 w2 w1 w2": "in a loop",
	} {
		var c Conversation
		c.Say("begin")
		for word := range strings.FieldsSeq(calls) {
			call := Call{Name: "tool", Args: word, Verdict: Verdict{Writes: word[0] == 'w'}}
			switch call.Finish("result", word[0] == 'x'); word[0] {
			case '|':
				c.Say("again")
				continue
			case 'd':
				call.Deny("no")
			}
			c.Messages = append(c.Messages, Message{FromModel: true, Calls: []Call{call}})
		}
		if _, err := c.Pending(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %s", calls, err, want)
		}
	}
}

func TestALongResultIsCutAndSaysSo(t *testing.T) {
	var call Call
	call.Finish("a"+strings.Repeat("ä", maxResult), false)
	if len(call.Result) > maxResult || !utf8.ValidString(call.Result) || !strings.HasSuffix(call.Result, "has 131073 bytes]") {
		t.Errorf("%d bytes that end in %q", len(call.Result), call.Result[len(call.Result)-50:])
	}
}
