package kube

import (
	"io"
	"strings"
	"testing"
)

func TestSamplesAreWholeLines(t *testing.T) {
	var s sampler
	for _, c := range []struct{ printed, want string }{
		{"one\ntw", "one\n"},
		{"o\n", "two\n"},
		{strings.Repeat("x", maxSample+1), ""},
		{"the rest of that line\nthree\n", sampleGap + "three\n"},
	} {
		_, _ = io.WriteString(&s, c.printed)
		if got := string(s.take()); got != c.want {
			t.Errorf("after %.30q: got %.60q, want %q", c.printed, got, c.want)
		}
	}
}
