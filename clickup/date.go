package clickup

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"
)

// dayHour is the hour at which ClickUp keeps a date that has no time, in its author's zone.
const dayHour = 4

// Calendar says to which day a moment belongs. The zero value is UTC's.
type Calendar struct {
	Zone    *time.Location // in which people read and write dates
	Account *time.Location // of the token's user; nil if it is not known
}

// Calendar returns the calendar of people in a zone, for whom u writes.
func (u User) Calendar(zone *time.Location) Calendar {
	c := Calendar{Zone: zone}
	if account, err := time.LoadLocation(u.Timezone); err == nil && u.Timezone != "" {
		c.Account = account
	}
	return c
}

// In returns the field with its date, if it has one, read and written by a calendar.
func (f Field) In(c Calendar) Field {
	if f.Type != "date" {
		return f
	}
	f.Calendar = c
	if t, ok := f.date(); ok {
		f.Value, _ = json.Marshal(t.In(c.zone()).Format(time.RFC3339Nano)) // text always encodes
	}
	return f
}

func (f Field) date() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, string(as[text](f.Value)))
	return t, err == nil && f.Type == "date"
}

// dayZone returns the zone of a day that is written. UTC is what is left if nobody
// has said where people are, and the account is then the better guess.
func (c Calendar) dayZone() *time.Location {
	if c.Zone == nil || c.Zone == time.UTC {
		return cmp.Or(c.Account, time.UTC)
	}
	return c.Zone
}

func (c Calendar) zone() *time.Location { return cmp.Or(c.Zone, time.UTC) }

func (c Calendar) dayOf(t time.Time) string { return t.In(c.dayZone()).Format(time.DateOnly) }

// encode takes a day, or a time with or without its offset.
func (c Calendar) encode(s string) (fieldWrite, error) {
	if day, err := time.Parse(time.DateOnly, s); err == nil {
		return fieldWrite{Value: c.within(day).UnixMilli()}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.ParseInLocation(layout, s, c.zone()); err == nil {
			return fieldWrite{Value: t.UnixMilli(), Options: map[string]bool{"time": true}}, nil
		}
	}
	return fieldWrite{}, errors.New("it takes a date such as 2027-03-31 or 2027-03-31T17:00:00Z")
}

// within returns a moment of a day that is still of that day once ClickUp has moved it
// to the account's [dayHour]. That is noon, unless the account's zone is far off.
func (c Calendar) within(day time.Time) time.Time {
	noon := time.Date(day.Year(), day.Month(), day.Day(), 12, 0, 0, 0, c.dayZone())
	there := noon.In(cmp.Or(c.Account, c.dayZone()))
	next := time.Date(there.Year(), there.Month(), there.Day()+1, dayHour, 0, 0, 0, there.Location())
	if c.dayOf(next) == c.dayOf(noon) {
		return next
	}
	return noon
}
