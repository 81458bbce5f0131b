package api

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	public = `package a
import "m/internal/b"
type Local = b.Local
type Signal interface{ signal() }
type Wake struct{}
func (Wake) signal() {}
type At[T any] struct{ Value T }
func (a At[T]) Get() T { return a.Value }
const Done = 0
func Open(Run) {}
` + run
	run = "type Run struct{ ID string `json:\"id\"`; private int }\nfunc (Run) Ended() bool { return true }\n"

	internal = `package b
type Local struct{ Options Options; base }
type Options struct{ Dir string }
type base struct{ Depth int }
func (base) Close() {}
func (*Local) Do() {}
type Unreachable struct{}
`
)

func compile(t *testing.T, public, internal string) *module {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":          {Data: []byte("module m\ngo 1.26.0\n")},
		"a/a.go":          {Data: []byte(public)},
		"internal/b/b.go": {Data: []byte(internal)},
	})
	if err != nil {
		t.Fatal(err)
	}
	m, err := load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestOnlyBreakingChangesAreReported(t *testing.T) {
	released := flatten(compile(t, public, internal))
	for name, c := range map[string]struct {
		edits []string // old and new text, in turns
		want  string
	}{
		"a type moves behind an alias":    {[]string{run, "type Run = b.Run\n", "type Unreachable struct{}\n", run}, ""},
		"an internal type is renamed":     {[]string{"b.Local", "b.L", "Local struct", "L struct", "*Local", "*L"}, ""},
		"what is private changes":         {[]string{"private int", "other bool", "Unreachable", "Gone"}, ""},
		"a field is added":                {[]string{"Dir string", "Dir, File string"}, ""},
		"a function is removed":           {[]string{"func Open(Run) {}", ""}, "A_Open: removed"},
		"a constant changes":              {[]string{"Done = 0", "Done = 1"}, "value changed"},
		"a JSON key changes":              {[]string{`"id"`, `"ID"`}, "JSON_id: removed"},
		"an alias loses a method":         {[]string{"Do()", "do()"}, "Do: removed"},
		"a promoted method is lost":       {[]string{"Close()", "close()"}, "Close: removed"},
		"a promoted field is lost":        {[]string{"Depth", "depth"}, "Depth: removed"},
		"a field's type loses a field":    {[]string{"Dir string", ""}, "Dir: removed"},
		"a generic method changes":        {[]string{"Get()", "Get(int)"}, "Get: changed"},
		"a struct cannot be compared":     {[]string{"private int", "private []int"}, "comparable"},
		"a sealed interface loses a type": {[]string{"func (Wake) signal() {}", ""}, "no longer implements"},
	} {
		t.Run(name, func(t *testing.T) {
			edit := strings.NewReplacer(c.edits...).Replace
			changes, err := compile(t, edit(public), edit(internal)).breaks(released)
			got := strings.Join(changes, "\n")
			if err != nil || (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
