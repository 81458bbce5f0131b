package strict

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"docket/internal/lazy"
)

const (
	day             = 24 * time.Hour
	durationPattern = `^(0|([0-9]+(\.[0-9]+)? ?(ms|s|m|h|d|w) ?)+)$`
)

var (
	durationSyntax = lazy.Regexp(durationPattern)
	durationPart   = lazy.Regexp(`([0-9.]+) ?([a-z]+)`)
	durationUnits  = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day,
	}
)

// ParseDuration reads a length of time such as 90s, 1h30m, 3d or 2w. A day is
// 24 hours.
func ParseDuration(text string) (time.Duration, bool) {
	const longest = 100 * 365 * day
	if !durationSyntax.MatchString(text) {
		return 0, false
	}
	var total float64
	for _, part := range durationPart().FindAllStringSubmatch(text, -1) {
		count, err := strconv.ParseFloat(part[1], 64)
		if err != nil {
			return 0, false
		}
		total += count * float64(durationUnits[part[2]])
	}
	if total > float64(longest) {
		return 0, false
	}
	return time.Duration(math.Round(total)), true
}

// FormatDuration writes d as a person would: 3d, 1h30m, 45s.
func FormatDuration(d time.Duration) string {
	if d < time.Millisecond {
		return "0s"
	}
	var text strings.Builder
	for _, unit := range []string{"d", "h", "m", "s", "ms"} {
		if count := int64(d / durationUnits[unit]); count > 0 {
			fmt.Fprintf(&text, "%d%s", count, unit)
			d %= durationUnits[unit]
		}
	}
	return text.String()
}
