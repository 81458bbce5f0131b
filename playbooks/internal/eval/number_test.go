package eval_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"docket/playbooks/internal/eval"
)

func TestNumbersAsText(t *testing.T) {
	n, err := eval.Decode([]byte(`{"long": 1735689600.123456789, "id": 123456789012345678901,
		"next": 123456789012345678902, "tiny": 1E-7, "price": 19.90, "stored": 1000000000000000000000}`))
	if err != nil {
		t.Fatal(err)
	}
	env := eval.Env{}.With("n", n)
	for source, want := range map[string]string{
		`0.0000001`:                   "0.0000001",
		`1e21`:                        "1000000000000000000000",
		`n.price`:                     "19.9",
		`round(-0.2)`:                 "0",
		`[n.tiny, {a: -n.tiny}]`:      `[0.0000001,{"a":-0.0000001}]`,
		`string(n.tiny)`:              "0.0000001",
		`string(2500000 / 2)`:         "1250000",
		`1234567.5 | string()`:        "1234567.5",
		`string([1e6, "a"])`:          "[1000000 a]",
		`toJSON([n.tiny])`:            "[\n  0.0000001\n]",
		`plain(n.tiny)`:               "0.0000001",
		`groupBy([1e6], #)`:           `{"1000000":[1000000]}`,
		`[n.long, string(n.long)]`:    `[1735689600.123456789,"1735689600.123456789"]`,
		`[n.id, n.id == n.next]`:      "[123456789012345678901,false]",
		`n.stored / 1e20`:             "10",
		`n.long > 1 && -n.long < 0`:   "true",
		`n.long in [n.long]`:          "true",
		`[int(n.long), type(n.long)]`: `[1735689600,"float"]`,
		`floor(sum([n.long, 1]))`:     "1735689601",
		`sortBy([n.long, 1], #)`:      "[1,1735689600.123456789]",
		`round(max(sort([n.long])))`:  "1735689600",
	} {
		got, err := compile[eval.Template](t, "{{ "+source+" }}").Text(env)
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestNumbersSurviveStorage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		f := math.Ldexp(random.NormFloat64(), random.IntN(400)-200)
		text := eval.Text(f)
		back, err := eval.Decode([]byte(text))
		parsed, _ := strconv.ParseFloat(text, 64)
		if err != nil || parsed != f || eval.Text(back) != text || strings.Contains(text, "e") {
			t.Fatalf("%g is written as %s, and read as %v (%v)", f, text, back, err)
		}
	}
}

func TestColoursStayOutOfTextForPeople(t *testing.T) {
	env := eval.Env{}.With("log", "\x1b[32mok\x1b[0m")
	template := compile[eval.Template](t, "is {{ log }}")
	for _, render := range []func(eval.Env) (string, error){template.Markdown, template.Line, template.Command} {
		if got, err := render(env); got != "is ok" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
