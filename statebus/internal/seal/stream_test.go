package seal

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

func TestStreams(t *testing.T) {
	content := bytes.Repeat([]byte("a plan "), 30_000)
	var box, back bytes.Buffer
	if err := NewKeys("old").EncryptStream(&box, bytes.NewReader(content)); err != nil || bytes.Contains(box.Bytes(), content[:20]) {
		t.Fatalf("it is not encrypted: %v", err)
	}
	rotated := NewKeys("new", "old")
	if err := rotated.DecryptStream(&back, bytes.NewReader(box.Bytes())); err != nil || !bytes.Equal(back.Bytes(), content) {
		t.Errorf("a previous key does not open it: %v", err)
	}
	if err := NewKeys("new").DecryptStream(io.Discard, bytes.NewReader(box.Bytes())); !errors.Is(err, ErrKey) {
		t.Errorf("another key gets %v", err)
	}

	const header, piece = idLength + saltLength, 16 + 64<<10 + 16
	flipped := slices.Clone(box.Bytes())
	flipped[idLength]++
	for name, altered := range map[string][]byte{"another salt": flipped, "one piece": box.Bytes()[:header+piece], "no header": nil} {
		if rotated.DecryptStream(io.Discard, bytes.NewReader(altered)) == nil {
			t.Errorf("a stream with %s opens", name)
		}
	}
}
