package strict_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"docket/playbooks/strict"
)

type sample struct {
	Name  string            `yaml:"name,required" help:"Give it a name."`
	IDs   []string          `yaml:"ids"`
	Mode  string            `yaml:"mode" enum:"skip,queue"`
	Count strict.At[int]    `yaml:"count" min:"1"`
	Poll  time.Duration     `yaml:"poll" min:"1s"`
	On    bool              `yaml:"on"`
	Env   map[string]string `yaml:"env"`
	Data  any               `yaml:"data"`
}

func load(data string) (sample, strict.Faults) {
	s := sample{Poll: time.Minute}
	node, faults := strict.Parse("f", []byte(data))
	d := strict.Decoder{Faults: faults}
	if node != nil {
		d.Decode(node, &s)
	}
	return s, d.Faults.Sorted()
}

func TestFilesLoadTheSameHoweverTheyWereSaved(t *testing.T) {
	const text = "name: Prüfung\nids: [007, 1.0, 901234567890123456789]\ncount: 2\npoll: 1d12h\non: yes\n" +
		"data: &d { id: 9007199254740993 }\nenv:\n  <<: *d\n  b: true\n"
	want := sample{
		Name: "Prüfung", IDs: []string{"007", "1.0", "901234567890123456789"}, Poll: 36 * time.Hour, On: true,
		Count: strict.At[int]{Value: 2, Pos: strict.Pos{File: "f", Line: 3, Col: 8}},
		Data:  map[string]any{"id": json.Number("9007199254740993")},
		Env:   map[string]string{"id": "9007199254740993", "b": "true"},
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, data := range map[string]string{
		"plain": text, "BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16LE": little, "UTF-16BE": big,
	} {
		got, faults := load(data)
		if diff := cmp.Diff(want, got); diff != "" || faults != nil {
			t.Errorf("%s: %v\n%s", name, faults, diff)
		}
	}
}

func TestJSONLoadsWithItsOwnEscapes(t *testing.T) {
	if got, faults := load(`{"name": "\ud83d\uDE80 \\ud83d\\ude80 \u00fc\/"}`); got.Name != `🚀 \ud83d\ude80 ü/` || faults != nil {
		t.Errorf("got %q, %v", got.Name, faults)
	}
}

func TestFaults(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := range 9 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for _, c := range []struct{ data, want string }{
		{"", `f:1:1: "name" is missing. Give it a name.`},
		{"naem: x", `f:1:1: unknown key "naem"; did you mean "name"?`},
		{"name: x\nmode: skp\ncount: 0\npoll: 30", "f:2:7: mode cannot be \"skp\"; did you mean \"skip\"?\nf:3:8: count must be at least 1, not \"0\"\nf:4:7: poll must be a duration"},
		{"name: x\nname: y", `f:2:1: "name" is already set on line 1`},
		{"name: [x]", `f:1:7: name must be text, not a list`},
		{"name: {{ a.b }}", "f:1:7: YAML reads an unquoted {{"},
		{"name: {{ a.b }} and more", "f:1:7: YAML reads an unquoted {{"},
		{"name: x\nenv: { A: v{{ a }} }", "f:2:12: YAML reads an unquoted {{"},
		{"name: x\nenv: { A: ${A} }", "f:2:11: inside [ ] or { }"},
		{"name: !release api", "f:1:7: YAML reads a leading !"},
		{"name: ! ok", "f:1:7: YAML reads a leading !"},
		{"name: !(a && b)", "f:1:7: YAML reads a leading !"},
		{"name: “x”", "f:1:7: these are curly quotes"},
		{"name: „a: b“", "f:1:7: these are curly quotes"},
		{"name: x\nenv:\n\ta: b", "f:3:1: YAML cannot be indented with tabs"},
		{"name: x\nenv:\n\u00a0\u00a0a: b", "f:3:1: there is a non-breaking space"},
		{"env:\n  a:\u00a0 x\n  b: 1", "f:2:5: there is a non-breaking space"},
		{"name: Pr\xfcfung", "f:1:9: this character is not UTF-8"},
		{"\ufeffname: Pr\xfcfung", "f:1:9: this character is not UTF-8"},
		{"n\x00:\x00", "f:1:2: there is a zero byte here, as in a binary file or in UTF-16 without a byte order mark"},
		{"\x00n\x00:", "f:1:1: there is a zero byte here"},
		{"\xff\xfe\x00\x00n\x00\x00\x00", "f:1:1: there is a zero byte here"}, // UTF-32
		{"name: */5 * * * *", "f:1:7: YAML gives this character a meaning"},
		{"name: echo a: b", "f:1:13: a colon and a blank"},
		{`name: "a" == b`, "f:1:11: the value goes on after its closing quote"},
		{"name: \"open\non: true", "f:1:7: this is not valid YAML"},
		{"name: run #3", `f:1:7: warning: YAML drops "#3"`},
		{"{ name: a, b c }", `f:1:12: "b c" is read as a key`},
		{"```yaml\nname: x\n```", "f:1:1: this is a Markdown code fence"},
		{"name: x\nenvironment: {}", `f:2:1: unknown key "environment"; did you mean "env"?`},
		{"name: x\n---\nname: y", "f:2:1: a second YAML document"},
		{"data: " + strings.Repeat("[", 99) + strings.Repeat("]", 99), "f:1:71: this is nested more than 64 levels"},
		{strings.Repeat("#", strict.MaxSize+1), "f:1:1: the file is larger than 1 MiB"},
		{bomb.String(), "f:1:"},
		{"data: &a [*a]", "f:1:"},
	} {
		_, faults := load(c.data)
		if got := faults.Error(); !strings.HasPrefix(got, c.want) || len(faults) != strings.Count(c.want, "\n")+1 {
			t.Errorf("%.60q:\n got %.300s\nwant %s", c.data, got, c.want)
		}
	}
}

func TestExpandedValuesNeverShowInFaults(t *testing.T) {
	node, _ := strict.Parse("f", []byte("name: ${A}\npoll: ${A}\nmode: ${A}"))
	var s sample
	d := strict.Decoder{Expand: func(string, strict.Pos) (string, bool) { return "hunter2", true }}
	d.Decode(node, &s)
	if s.Name != "hunter2" || len(d.Faults) != 2 || strings.Contains(d.Faults.Error(), "hunter2") {
		t.Errorf("name %q, faults:\n%v", s.Name, d.Faults)
	}
}

func TestWithin(t *testing.T) {
	node, _ := strict.ParseAt("f", 10, "a: ü X\nb: \"ü X\"\nc: |\n  one\n  ü X\nd: >\n  ü\n  X\n")
	for key, want := range map[string]string{"a": "f:10:6", "b": "f:11:7", "c": "f:14:5", "d": "f:15:4"} {
		n := node.Get(key)
		if got := n.Within(strings.Index(n.Text, "X")).String(); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

func TestDurationsRoundTrip(t *testing.T) {
	for _, text := range []string{"45s", "1h30m", "3d", "1d1ms"} {
		if d, ok := strict.ParseDuration(text); !ok || strict.FormatDuration(d) != text {
			t.Errorf("%s came back as %s", text, strict.FormatDuration(d))
		}
	}
	for _, text := range []string{"", "5", "-5m", "1y", "99999999w"} {
		if d, ok := strict.ParseDuration(text); ok {
			t.Errorf("%q was read as %s", text, d)
		}
	}
}
