package seal

import (
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"docket/internal/lazy"
)

const (
	prefix  = "docket:v"
	version = "1"

	// MaxPayload is the size of the largest payload, before compression.
	MaxPayload = 4 << 20
)

// start matches enough of a sentinel to know that one was meant.
var start = lazy.Regexp(`^` + prefix + `(\d{1,4}):([0-9A-Za-z]{1,32}):`)

// Sentinel is a sentinel as found in a text, not yet verified.
type Sentinel struct {
	version, key, payload, mac string

	// Around is the rest of the text, without its white space.
	Around string
}

// Sign returns the sentinel for a payload on a ticket.
func (k *Keys) Sign(ticket string, payload []byte) string {
	return k.Wrap(ticket, base64.StdEncoding.EncodeToString(Deflate(payload)))
}

// Longest returns a length that the sentinel for a payload of n bytes cannot exceed, even if
// that does not compress at all.
func Longest(n int) int {
	const frame = 128 // for the prefix, the key's id and the signature
	return frame + base64.StdEncoding.EncodedLen(n+n/8+16)
}

// Wrap returns the sentinel for a payload that is packed already.
func (k *Keys) Wrap(ticket, text string) string {
	cur := k.all[0]
	return prefix + version + ":" + cur.id + ":" + text + ":" + cur.signature(ticket, text)
}

func (k key) signature(ticket, payload string) string {
	return hex.EncodeToString(mac(k.sign, []byte("v"+version+":"+ticket+":"+payload)))
}

// Starts reports whether text starts as a sentinel does.
func Starts(text string) bool { return start.MatchString(head(text)) }

// head returns as much of a text as start can match. A match takes time for all that it is given.
func head(text string) string { return text[:min(len(text), 64)] }

// Find returns the last sentinel in text, whole or not. Docket writes its own
// last, so one that a step printed is never taken for it.
func Find(text string) (Sentinel, bool) {
	text = Compact(text)
	for at := len(text); ; {
		if at = strings.LastIndex(text[:at], prefix); at < 0 {
			return Sentinel{}, false
		}
		m := start.FindStringSubmatch(head(text[at:]))
		if m == nil {
			continue
		}
		payload, rest, _ := strings.Cut(text[at+len(m[0]):], ":")
		n := min(len(rest), hex.EncodedLen(32))
		return Sentinel{version: m[1], key: m[2], payload: payload, mac: rest[:n], Around: text[:at] + rest[n:]}, true
	}
}

// dropBlank removes white space, and the invisible characters that editors use
// to wrap long words.
func dropBlank(r rune) rune {
	if '!' <= r && r <= '~' { // nearly all of a record
		return r
	}
	if unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

// Open verifies s and returns its payload. It reports whether the signature is
// by a previous key.
func (k *Keys) Open(ticket string, s Sentinel) (payload []byte, previous bool, err error) {
	if s.version == "" {
		return nil, false, ErrAltered
	}
	if s.version != version {
		return nil, false, ErrVersion
	}
	i := slices.IndexFunc(k.all, func(k key) bool { return k.id == s.key })
	switch {
	case k.keyless:
	case i < 0:
		return nil, false, ErrKey
	case !hmac.Equal([]byte(s.mac), []byte(k.all[i].signature(ticket, s.payload))):
		return nil, false, ErrAltered
	}
	packed, err := base64.StdEncoding.DecodeString(s.payload)
	if err != nil {
		return nil, false, ErrAltered
	}
	payload, err = Inflate(packed, MaxPayload)
	return payload, i > 0, err
}
