package seal

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	oldKey = "the key of last year, long enough to count"
	newKey = "the key of this year, long enough to count"
)

func open(t *testing.T, k *Keys, ticket, text string) ([]byte, bool, error) {
	t.Helper()
	s, ok := Find(text)
	if !ok {
		t.Fatalf("no sentinel in %q", text)
	}
	return k.Open(ticket, s)
}

func TestASentinelSurvivesAnEditorsWhiteSpace(t *testing.T) {
	plain := regexp.MustCompile("^[!-~]+$")
	k := NewKeys(newKey)
	rapid.Check(t, func(t *rapid.T) {
		payload := rapid.SliceOf(rapid.Byte()).Draw(t, "payload")
		line := k.Sign("t1", payload)
		if !plain.MatchString(line) || strings.ContainsAny(line, "_*`") {
			t.Fatalf("%q has characters that an editor may take for formatting", line)
		}
		at := rapid.IntRange(0, len(line)).Draw(t, "at")
		blank := rapid.SampledFrom([]string{" ", "\n", "\r\n", "\t", "\u00a0", "\u200b", "\u00ad"}).Draw(t, "blank")
		s, _ := Find("some text\n" + line[:at] + blank + line[at:] + "\n")
		got, _, err := k.Open("t1", s)
		if err != nil || !bytes.Equal(got, payload) || s.Around != "sometext" {
			t.Fatalf("got %q around %q, %v; want %q", got, s.Around, err, payload)
		}
	})
}

func TestNoSingleChangeToASentinelVerifies(t *testing.T) {
	k := NewKeys(newKey)
	line := k.Sign("t1", []byte(`{"epoch":1,"seq":2}`))
	for i := range line {
		for _, changed := range []string{line[:i] + "7" + line[i+1:], line[:i] + line[i+1:], line[:i]} {
			if s, ok := Find(changed); ok && changed != line {
				if _, _, err := k.Open("t1", s); err == nil {
					t.Errorf("%q verifies", changed)
				}
			}
		}
	}
}

func TestWhyASentinelDoesNotOpen(t *testing.T) {
	k := NewKeys(newKey)
	line := k.Sign("t1", []byte("{}"))
	for name, c := range map[string]struct {
		keys         *Keys
		ticket, text string
		want         error
	}{
		"copied to another ticket": {k, "t2", line, ErrAltered},
		"another key":              {NewKeys(oldKey), "t1", line, ErrKey},
		"a later version":          {k, "t1", strings.Replace(line, ":v1:", ":v2:", 1), ErrVersion},
		"a good one, then a bad":   {k, "t1", line + "\n" + line[:40], ErrAltered},
	} {
		if _, _, err := open(t, c.keys, c.ticket, c.text); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestTalkAboutSentinelsIsNone(t *testing.T) {
	for _, text := range []string{"what does docket:v1:… mean?", "docket:v1", "image docket:v2 is out"} {
		if _, ok := Find(text); ok {
			t.Errorf("found a sentinel in %q", text)
		}
	}
}

func TestPreviousKeysStillRead(t *testing.T) {
	before, after := NewKeys(oldKey), NewKeys(newKey, oldKey)
	if got, previous, err := open(t, after, "t1", before.Sign("t1", []byte("a"))); string(got) != "a" || !previous || err != nil {
		t.Errorf("an old sentinel: got %q, %v, %v", got, previous, err)
	}
	if _, previous, err := open(t, NewKeys(newKey), "t1", after.Sign("t1", []byte("a"))); previous || err != nil {
		t.Errorf("a new sentinel needs more than the new key: %v, %v", previous, err)
	}
	if got, err := after.Decrypt(before.Encrypt([]byte("b")), 10); string(got) != "b" || err != nil {
		t.Errorf("old data: got %q, %v", got, err)
	}
	if _, err := NewKeys(newKey).Decrypt(before.Encrypt([]byte("b")), 10); !errors.Is(err, ErrKey) {
		t.Errorf("without the old key: got %v", err)
	}
}

func TestEncryptionIsRepeatableAndTamperProof(t *testing.T) {
	k := NewKeys(newKey)
	box := k.Encrypt([]byte("an output"))
	if !bytes.Equal(box, k.Encrypt([]byte("an output"))) || bytes.Equal(box[:12], k.Encrypt([]byte("an outpuT"))[:12]) {
		t.Error("the nonce does not follow the data")
	}
	for i := range box {
		changed := bytes.Clone(box)
		changed[i]++
		if _, err := k.Decrypt(changed, 100); err == nil {
			t.Errorf("decrypts with byte %d changed", i)
		}
		if _, err := k.Decrypt(box[:i], 100); err == nil {
			t.Errorf("decrypts when cut to %d bytes", i)
		}
	}
}

func TestInflationIsBounded(t *testing.T) {
	k := NewKeys(newKey)
	bomb := k.Sign("t1", make([]byte, 16*MaxPayload))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _, err := open(t, k, "t1", bomb)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrSize) || used > 8*MaxPayload {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func TestNoSentinelIsLongerThanLongest(t *testing.T) {
	k, noise := NewKeys(newKey), rand.NewChaCha8([32]byte{})
	for n := 0; n < 2*bulk; n += 1 + n/3 {
		payload := make([]byte, n)
		_, _ = noise.Read(payload) // It never fails.
		if got := len(k.Sign("t1", payload)); got > Longest(n) {
			t.Errorf("%d bytes of noise take %d characters, and Longest says %d", n, got, Longest(n))
		}
	}
}
