package text

import "testing"

func TestCount(t *testing.T) {
	for n, want := range []string{"0 open runs", "1 open run", "2 open runs"} {
		if got := Count(n, "open run"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
