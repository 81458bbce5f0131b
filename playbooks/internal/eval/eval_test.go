package eval_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

func compile[T any](t *testing.T, source string) *T {
	var d strict.Decoder
	compiled := new(T)
	if !d.Decode(&strict.Node{Kind: strict.String, Text: source}, compiled) {
		t.Fatalf("%s: %v", source, d.Faults)
	}
	return compiled
}

func testEnv(t *testing.T) eval.Env {
	v, err := eval.Decode([]byte(`{"a": {"b": 1, "none": null}, "list": [3, 1, 2], "id": 9007199254740993, "s": "x", "m": {"z": 1, "y": 2, "x": 3}}`))
	if err != nil {
		t.Fatal(err)
	}
	many := make([]any, run.MaxOutput/20)
	for i := range many {
		many[i] = map[string]any{"n": i}
	}
	return eval.Env{Now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)}.With("t", v).With("big", strings.Repeat("a", run.MaxOutput)).With("many", many)
}

func TestExpressions(t *testing.T) {
	env := testEnv(t)
	for source, want := range map[string]string{
		`t.id + 1`:                     `9007199254740994`,
		`fromJSON("9007199254740993")`: `9007199254740993`,
		`t.a.b / 2`:                    `0.5`,
		`t.a.none == null`:             `true`,
		`t.list[-1]`:                   `2`,
		`t.list[1:]`:                   `[1,2]`,
		`t[t.s == "x" ? "s" : "a"]`:    `"x"`,
		`t.a?.c`:                       `null`,
		`t.gone?.c.d ?? "default"`:     `"default"`,
		`t.list?.[7]`:                  `null`,
		`t.gone?.[1:]`:                 `null`,
		`[exists(t.a.b), exists(t.x.y.z), exists(t.a.none), exists(t.s.x)]`: `[true,false,false,false]`,
		`exists(t.x) && t.x > 1`:                                      `false`,
		`t.list | filter(# > 1) | sort()`:                             `[2,3]`,
		`"x" not in t.list && t.s matches "^x$" && 1 < t.list[0] < 5`: `true`,
		`[keys(t.m), values(t.m)]`:                                    `[["x","y","z"],[3,2,1]]`,
		`groupBy(t.list, # % 2)[1]`:                                   `[3,1]`,
		`let n = sum(t.list); {"n": n}`:                               `{"n":6}`,
		`now() + duration("1d")`:                                      `"2026-03-03T09:00:00Z"`,
		`now().Format("Mon")`:                                         `"Mon"`,

		// The largest values that a step can hand over are within the allowance.
		`len(toJSON(upper(big))) > len(big)`:     `true`,
		`big matches "^[a-z]+$"`:                 `true`,
		`len(sortBy(filter(many, .n > 0), -.n))`: `52427`,
		`sum(map(many, len(many) > .n ? 1 : 0))`: `52428`,
	} {
		if v, err := compile[eval.Expr](t, source).Value(env); err != nil || string(eval.Encode(v)) != want {
			t.Errorf("%s: got %.100s, %v; want %s", source, eval.Encode(v), err, want)
		}
	}
}

func TestNothingCountsAsFalse(t *testing.T) {
	env := testEnv(t)
	for source, want := range map[string]string{
		`t.risk != "high"`:        "t has no risk",
		`t["ri" + "sk"] != "a"`:   "t has no risk",
		`t.lst == nil`:            `did you mean "list"`,
		`(t.a.c ?? 1) == 1`:       "t.a has no c",
		`t.x.y?.z == nil`:         "t has no x",
		`t?.a.c == nil`:           "t?.a has no c",
		`t.a.none.x == nil`:       "t.a.none is null",
		`t.list[3] == nil`:        "a list of 3",
		`any(many, .m == 1)`:      "has no m",
		`exists(t.a[t.key])`:      "t has no key",
		`t.a.none`:                "this is null",
		`t.s`:                     "this is text",
		`true && t.a.b`:           "this is a number",
		`!t.a.none`:               "this is null",
		`t.a.none ? true : false`: "this is null",
		`t.a.none > 1`:            "null > int",
		`gone`:                    "there is no gone",
		`1 / 0`:                   "not a finite number",
	} {
		if holds, err := compile[eval.Expr](t, source).Holds(env); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want an error with %q", source, holds, err, want)
		}
	}
}

func TestExpressionsAreBounded(t *testing.T) {
	env := testEnv(t)
	for _, source := range []string{
		`1..1000000000`,
		`repeat(big, 1000)`,
		`replace(big, "a", big)`,
		`all(many, all(many, true))`,
		`all(many, big != "")`,
		`all(many, len(big) > 0)`,
		`all(many, t.m?.[big] == nil)`,
		`all(many, # in many)`,
		`uniq(many)`,
		`big matches "(a?){500}b"`,
		`reduce(1..100, #acc + #acc, "a")`,
		`reduce(1..90, [#acc, #acc], 1)`,
		`string(reduce(1..90, [#acc, #acc], 1))`,
		`reduce(many, [#acc], 1)`,
		`map(many, big)`,
		`groupBy(many, big)`,
	} {
		if _, err := compile[eval.Expr](t, source).Value(env); err == nil || !strings.Contains(err.Error(), "too much work") && !strings.Contains(err.Error(), "nested") {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestWhatCouldNotBeBoundedDoesNotCompile(t *testing.T) {
	for _, source := range []string{
		`trim(big, big)`, `big matches big`, `let $meter = 1; true`, `$weigh(1, 2, 0)`,
		strings.Repeat("1 < (", 60) + "1" + strings.Repeat(") < 1", 60),
	} {
		var d strict.Decoder
		if d.Decode(&strict.Node{Kind: strict.String, Text: source}, new(eval.Expr)) {
			t.Errorf("%s compiled", source)
		}
	}
}

func TestTemplates(t *testing.T) {
	env := testEnv(t)
	for source, want := range map[string]string{
		`{{ t.list }}`:                    `[3,1,2]`,
		"{{ t.id }}\n":                    `9007199254740993`,
		`{{ t.a.b }}{{ t.list }}`:         `"1[3,1,2]"`,
		`{{ {"a": {"b": "}}"}} }}`:        `{"a":{"b":"}}"}}`,
		`{{ "{{" }} .x }}<{{ t?.gone }}>`: `"{{ .x }}<>"`,
	} {
		if v, err := compile[eval.Template](t, source).Value(env); err != nil || string(eval.Encode(v)) != want {
			t.Errorf("%s: got %s, %v; want %s", source, eval.Encode(v), err, want)
		}
	}
}

// awkward returns texts that are made of what has a meaning somewhere.
func awkward() []string {
	parts := strings.Split("a|ü|1| |    |\t|\n|\r\n|.|..|/|\\|?|#|&|=|%|@|:|`|```|~~~|~|*|**|_|[|]|(|)|<|>|!|-|+|\"|'|&amp;|http://x|{{", "|")
	r := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 2000)
	for i := range texts {
		for range 1 + r.IntN(6) {
			texts[i] += parts[r.IntN(len(parts))]
		}
	}
	return texts
}

func TestTextStaysInItsPartOfAURL(t *testing.T) {
	template := compile[eval.Template](t, "https://x.example/a/{{ v }}/b?q={{ v }}&r=1")
	host := compile[eval.Template](t, "https://app-{{ v }}.example/")
	for _, v := range awkward() {
		env := eval.Env{}.With("v", v)
		if address, err := host.URL(env); err == nil {
			if u, err := url.Parse(address); err != nil || u.Host != "app-"+v+".example" || strings.Count(u.Host, ".") != 1 {
				t.Fatalf("%s: %v", address, err)
			}
		}
		address, err := template.URL(env)
		if strings.Trim(v, ".") == "" && err != nil {
			continue
		}
		u, parseErr := url.Parse(address)
		if err != nil || parseErr != nil || u.Path != "/a/"+v+"/b" || strings.Count(u.EscapedPath(), "/") != 3 || u.Query().Get("q") != v || len(u.Query()) != 2 {
			t.Fatalf("%s: %v, %v", address, err, parseErr)
		}
	}
}

// markup lists what a Markdown reader makes of a text, beyond plain paragraphs.
func markup(source string) string {
	var kinds []string
	doc := goldmark.New(goldmark.WithExtensions(extension.Strikethrough)).Parser().Parse(text.NewReader([]byte(source)))
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if kind := n.Kind(); entering && kind != ast.KindText && kind != ast.KindParagraph {
			kinds = append(kinds, kind.String())
		}
		return ast.WalkContinue, nil
	})
	return strings.Join(kinds, " ")
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	for _, source := range []string{
		"{{ v }}", "a {{ v }} **b**", "a\n{{ v }}\n\n# b", "`a {{ v }}` *b*", "```\n{{ v }}\n```\n*b*", "~~~\na{{ v }}\n~~~\n*b*",
		"[a](https://x/{{ v }}) *b*", "{{ v }}[a](b)", "{{ v }}{{ v }}",
	} {
		template := compile[eval.Template](t, source)
		want := markup(strings.ReplaceAll(source, "{{ v }}", "v"))
		for _, v := range awkward() {
			rendered, err := template.Markdown(eval.Env{}.With("v", v))
			if got := markup(rendered); err != nil || got != want {
				t.Errorf("%q has %s, and not %s: %v", rendered, got, want, err)
				break
			}
		}
	}
}

func TestAValueStaysOneArgument(t *testing.T) {
	for _, c := range []struct{ source, value, want string }{
		{"!go {{ v }}", "api-1.2", "!go api-1.2"},
		{"!go {{ v }} x", "--force", `!go "--force" x`},
		{"!go k={{ v }}", "a\nenv=prod", `!go k=$"a\nenv=prod"`},
		{"!go {{ v }}", `say "hi"`, `!go 'say "hi"'`},
		{`!go "a {{ v }}"`, "b c", `!go "a b c"`},
		{`!go "a {{ v }}"`, `b" env=prod "`, `!go 'a b" env=prod "'`},
		{"!go v{{ v }}", "1 env=prod", `!go "v1 env=prod"`},
		{"!go {{ v }}", `it's "both"`, `!go $"it's \"both\""`},
		{"!go {{ v }} k='{{ v }}', x", "a\tb", `!go $"a\tb" k=$"a\tb", x`},
		{`!go {"k": "{{ v }}"} y`, `a", "z": "`, `!go {"k": "a\", \"z\": \""} y`},
		{"!go\n{{ v }}", "a\n\"b\"", "!go\na\n\"b\""},
		{"!go k={{ v }}", "", `!go k=""`},
		{`!go "open {{ v }}`, " env=prod", ""},
		{"!go [{{ v }}]", "a b", ""},
	} {
		if got, err := compile[eval.Template](t, c.source).Command(eval.Env{}.With("v", c.value)); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %q: got %s, %v; want %s", c.source, c.value, got, err, c.want)
		}
	}
}

func TestRewriteFindsKeysAndNumbers(t *testing.T) {
	v, _ := eval.Decode([]byte(`{"12345678": [12345678, "a12345678", 7, true]}`))
	hidden, changed := eval.Rewrite(v, func(s string) string { return strings.ReplaceAll(s, "12345678", "*") })
	if got, _ := json.Marshal(hidden); !changed || string(got) != `{"*":["*","a*",7,true]}` {
		t.Errorf("got %s", got)
	}
}
