package retry

import (
	"net/http"
	"strconv"
	"time"
)

// longestAsked keeps an absurd header from overflowing a Duration.
const longestAsked = 365 * 24 * time.Hour

// After returns how long a reply asks to be left alone, and whether it says. It
// reads Retry-After as seconds, which Graph sends with a fraction, or as a date on
// a clock that shows now. Retry-After-Ms, which model providers add, goes first.
func After(h http.Header, now time.Time) (time.Duration, bool) {
	if d, ok := amount(h.Get("Retry-After-Ms"), time.Millisecond); ok {
		return d, true
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(at.Sub(now), 0), true
	}
	return amount(h.Get("Retry-After"), time.Second)
}

func amount(number string, unit time.Duration) (time.Duration, bool) {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 {
		return time.Duration(min(n*float64(unit), float64(longestAsked))), true
	}
	return 0, false
}
