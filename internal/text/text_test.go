package text

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestHeadAndTail(t *testing.T) {
	for _, c := range []struct {
		unit       Unit
		s          string
		n          int
		head, tail string
	}{
		{Chars, "", 0, "", ""},
		{Chars, "abc", -1, "", ""},
		{Chars, "abc", 1, "…", "…"},
		{Chars, "äöü", 3, "äöü", "äöü"},
		{Chars, "äöüß", 3, "äö…", "…üß"},
		{Chars, "a\xffb", 3, "a\ufffdb", "a\ufffdb"},
		{Bytes, "äöüß", 8, "äöüß", "äöüß"},
		{Bytes, "äöüß", 6, "ä…", "…ß"},
		{Bytes, "abcd", 2, "ab", "cd"},
		{UTF16, "😀😁", 4, "😀😁", "😀😁"},
		{UTF16, "😀😁😂", 4, "😀…", "…😂"},
	} {
		head, tail := c.unit.Head(c.s, c.n), c.unit.Tail(c.s, c.n)
		if head != c.head || tail != c.tail {
			t.Errorf("%+v: got %q and %q", c, head, tail)
		}
	}
}

func TestAResultFitsAndIsValid(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", "ä", "語", "😀", "\xff", "\xe8\xaa"}
	for range 5000 {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		s, u, n := b.String(), Unit(random.IntN(3)), random.IntN(24)
		whole := string([]rune(s))
		head, tail := u.Head(s, n), u.Tail(s, n)
		for _, got := range []string{head, tail, u.Start(s, n)} {
			if u.Len(got) > n || !utf8.ValidString(got) || (got == whole) != (u.Len(s) <= n) {
				t.Fatalf("%q in %d of unit %d is %q", s, n, u, got)
			}
		}
		if !strings.HasPrefix(whole, strings.TrimSuffix(head, "…")) ||
			!strings.HasSuffix(whole, strings.TrimPrefix(tail, "…")) {
			t.Fatalf("%q and %q are not the ends of %q", head, tail, s)
		}
	}
}
