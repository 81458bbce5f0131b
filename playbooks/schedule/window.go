package schedule

import (
	"errors"
	"strings"
	"time"
)

// ParseWindow reads a schedule that stands for all the minutes that it matches.
func ParseWindow(spec, timezone string) (Schedule, error) {
	if words := strings.Fields(spec); len(words) != 5 || strings.HasPrefix(words[0], "@") {
		return Schedule{}, errors.New(`a window has 5 fields: minute, hour, day, month and weekday, as in "* 9-15 * * mon-thu"`)
	}
	return Parse(spec, timezone)
}

// Matches reports whether, at t, the clocks show a minute that the schedule's fields name.
func (s Schedule) Matches(t time.Time) bool {
	if s.fields == nil {
		return false
	}
	reading := t.UTC().Add(s.offset(t)).Truncate(time.Minute)
	return s.fields.Next(reading.Add(-time.Second)).Equal(reading)
}
