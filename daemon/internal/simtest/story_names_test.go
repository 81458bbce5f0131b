package simtest_test

import (
	"slices"

	"docket/clickup/clickupsim"
)

// nameVerbs arrange the workspace, and call things in it something else.
var nameVerbs = map[string]verb{
	"rename": {3, func(s *story, a []string) {
		switch a[0] {
		case "list":
			s.Sim.RenameList(a[1], a[2])
		case "status":
			s.Sim.RenameStatus(a[1], a[2], a[3], !slices.Contains(a, "new-id"))
		case "field":
			s.Sim.RenameField(a[1], a[2], a[3])
		case "option":
			s.Sim.RenameOption(a[1], a[2], a[3], a[4])
		default:
			s.fatalf("a %s cannot be renamed", a[0])
		}
	}},
	"field": {3, func(s *story, a []string) {
		s.Sim.AddField(a[0], clickupsim.Field{Name: a[1], Type: a[2], Options: a[3:]})
	}},
	"set": {3, func(s *story, a []string) { s.Ana.SetField(a[0], a[1], a[2]) }},
}
