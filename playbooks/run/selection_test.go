package run

import (
	"testing"
	"time"
)

func TestWhichTicketsASearchAdmits(t *testing.T) {
	ticket := Ticket{
		Title: "Drucker kaputt", Description: "Im BÜRO", Parent: "p",
		Due: new(time.Date(2027, 3, 31, 0, 30, 0, 0, time.FixedZone("", 2*60*60))),
		Fields: map[string]JSON{
			"Regions": JSON(`["eu","us"]`), "Cost": JSON(`1.50`), "Paid": JSON(`null`), "Ends": JSON(`"2027-01-15T04:00:00Z"`),
		},
	}
	field := func(name, value string) Search { return Search{Field: map[string]JSON{name: JSON(value)}} }
	for want, searches := range map[bool][]Search{
		true: {
			{}, {Text: "büro drucker"}, {Parent: "p"}, {DueBefore: "2027-04-01"}, {DueBefore: "2027-03-30T23:00:00Z"},
			field("regions", `"EU"`), field("Cost", `1.5`), field("Paid", `false`), field("Paid", `null`), field("Ends", `"2027-01-15"`),
		},
		false: {
			{Text: "drucker toner"}, {Parent: "q"}, {DueBefore: "2027-03-31"},
			field("Regions", `["eu","asia"]`), field("Cost", `null`), field("Paid", `true`), field("Other", `null`),
		},
	} {
		for _, s := range searches {
			if s.Admits(ticket) != want {
				t.Errorf("%+v admits the ticket: %t", s, !want)
			}
		}
	}
}
