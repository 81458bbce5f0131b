package playbooks_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"docket/playbooks"
	"docket/playbooks/strict"
)

const (
	largeHead = "apiVersion: docket/v1\nkind: Playbook\nname: large\nversion: 1.0.0\n"
	largeStep = largeHead + "steps:\n  - id: a\n    "
	largeBody = "---\n" + largeStep + "value: 1\n---\n"
)

// largeFiles repeat one part, in which a % is its number.
var largeFiles = []struct {
	name, before, part, after string
	times                     int
	refused                   bool
}{
	{"templates.yaml", largeStep + `value: "`, "{{ ticket.id }} ", `"`, 20_000, false},
	{"list.yaml", largeStep + "value: [", "1,", "]", 400_000, true},
	{"nested-list.yaml", largeStep + "value: [[", "1,", "]]", 400_000, true},
	{"misspelt.yaml", largeStep + `value: "`, "{{ tickt.id }} ", `"`, 20_000, true},
	{"env.yaml", largeStep + "run: x\n    env:\n", "      K%: x\n", "", 40_000, false},
	{"unknown-keys.yaml", largeHead, "k%: 1\n", "", 40_000, true},
	{"cases.yaml", largeStep + "value: 1\ntests:\n", "  - { name: c%, expect: { state: failed } }\n", "", 14_000, false},
	{"sections.md", largeBody, "## Step: b\nx\n", "", 40_000, true},
	{"quotes.md", largeBody, ">", "", 1_000_000, false},
}

// BenchmarkLarge loads files near the limits, at half their size and whole. Twice the size
// should take twice the time.
func BenchmarkLarge(b *testing.B) {
	for _, f := range largeFiles {
		for _, times := range []int{f.times / 2, f.times} {
			var source strings.Builder
			source.WriteString(f.before)
			for i := range times {
				source.WriteString(strings.ReplaceAll(f.part, "%", fmt.Sprint(i)))
			}
			text := source.String() + f.after
			b.Run(fmt.Sprint(f.name, "/", times), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if faults := faultsOfLarge(f.name, text); faults.Failed() != f.refused {
						b.Fatalf("%.300s", faults.Error())
					}
				}
			})
		}
	}
}

func faultsOfLarge(name, text string) strict.Faults {
	_, faults := playbooks.Parse(fstest.MapFS{name: {Data: []byte(text)}}, name, "", nil)
	return faults
}

func TestAFaultFarIntoALongTextHasItsPlace(t *testing.T) {
	lines := strings.Repeat("      é {{ ticket.id }}\n", 100)
	faults := faultsOfLarge("a.yaml", largeStep+"value: |\n"+lines+"      "+strings.Repeat("é", 500)+"{{ tickt }}\n")
	if want := (strict.Pos{File: "a.yaml", Line: 108, Col: 510}); len(faults) != 1 || faults[0].Pos != want {
		t.Errorf("want one fault at %s, got %v", want, faults)
	}
}

func TestCommasInTextAreNoValues(t *testing.T) {
	list := "[" + strings.Repeat("1,", strict.MaxNodes+1) + "]"
	for _, text := range []string{"'" + list + "'", "|\n      " + list, "1 # " + list} {
		if faults := faultsOfLarge("a.yaml", largeStep+"value: "+text); faults.Failed() {
			t.Errorf("%.10s…: %v", text, faults)
		}
	}
	if faults := faultsOfLarge("a.yaml", largeStep+"value: "+list); !strings.Contains(faults.Error(), "more than 100000 values") {
		t.Errorf("the list itself gives %v", faults)
	}
}
