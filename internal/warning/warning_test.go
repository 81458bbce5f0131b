package warning

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheManualHasEveryName(t *testing.T) {
	page, err := os.ReadFile("../../docs/warnings.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)`( †)? \\|").FindAllStringSubmatch(string(page), -1) {
		listed = append(listed, row[1])
		if marked := row[2] != ""; marked != Name(row[1]).Varies() {
			t.Errorf("%s must have a † exactly if it varies", row[1])
		}
	}
	slices.Sort(listed)
	if diff := cmp.Diff(Names(), listed); diff != "" {
		t.Error(diff)
	}
}
