package archive

import (
	"encoding/base64"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"docket/playbooks/run"
)

func logOf(t *testing.T, printed string) *Log {
	log := new(Log)
	t.Cleanup(log.Close)
	for ; printed != ""; printed = printed[min(len(printed), 30_011):] {
		_, _ = io.WriteString(log, printed[:min(len(printed), 30_011)])
	}
	return log
}

func textOf(t *testing.T, log *Log, redact func(string) string) string {
	var text strings.Builder
	if err := log.Text(&text, redact); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func numbered(size int) string {
	var lines strings.Builder
	for i := 0; lines.Len() < size; i++ {
		fmt.Fprintf(&lines, "%0127d\n", i)
	}
	return lines.String()
}

func TestALongLogKeepsItsStartAndEnd(t *testing.T) {
	same := func(text string) string { return text }
	if printed := numbered(run.MaxLog); textOf(t, logOf(t, printed), same) != printed {
		t.Error("a log at the limit has changed")
	}
	printed := numbered(2*run.MaxLog + 1000)
	log := logOf(t, printed)
	got := textOf(t, log, same)
	start, end, _ := strings.Cut(got, Gap)
	if !strings.HasPrefix(printed, start) || !strings.HasSuffix(printed, "\n"+end) || !strings.HasSuffix(start, "\n") ||
		min(len(start), len(end)) < half*9/10 || len(got) > run.MaxLog {
		t.Errorf("it has kept %d and %d bytes, which are not whole lines of the start and the end", len(start), len(end))
	}
	elsewhere := logOf(t, "")
	if err := log.Export(elsewhere); err != nil || textOf(t, elsewhere, same) != got {
		t.Errorf("its export differs: %v", err)
	}
}

func TestALogIsRedactedAsIfInOnePiece(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	for name, unit := range map[string]string{
		"one long line":  "ö" + secret,
		"wrapped base64": "ö " + encoded[:16] + "\n" + encoded[16:] + " ",
	} {
		printed := strings.Repeat(unit, 3*pieceSize/2/len(unit))
		if textOf(t, logOf(t, printed), hide) != hide(printed) {
			t.Errorf("%s: a piece has ended within a secret", name)
		}
	}
}

func TestTheGapLeavesNoHalfSecret(t *testing.T) {
	replace := func(text string) string { return strings.ReplaceAll(text, secret, "#") }
	unit := secret + "öö"
	got := textOf(t, logOf(t, strings.Repeat(unit, run.MaxLog/len(unit)+999)), replace)
	if start, end, cut := strings.Cut(got, Gap); !cut || !utf8.ValidString(got) || regexp.MustCompile(`[a-z-]`).MatchString(start+end) {
		t.Errorf("around the gap stands %q and %q", start[max(0, len(start)-40):], end[:min(len(end), 40)])
	}
}
