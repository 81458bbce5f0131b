package main

import (
	"strconv"
	"time"

	"docket/clickup/clickupsim"
)

// arrange sets a workspace up as people do: with subfolders, and with names given twice.
func (w *world) arrange(a []string) {
	switch a[0] {
	case "folder":
		w.sim.AddFolder(clickupsim.Folder{ID: a[1], Name: "Folder", Parent: append(a, "")[2]})
	case "list":
		w.sim.AddList(clickupsim.List{ID: a[1], Name: a[2], Folder: a[3]})
	case "field":
		w.sim.AddField(a[1], clickupsim.Field{ID: "id-" + a[2], Name: a[2], Type: a[3], Options: a[4:]})
	case "list-name":
		w.sim.RenameList(a[1], a[2])
	case "status-name":
		w.sim.RenameStatus(a[1], a[2], a[3], true)
	case "field-name":
		w.sim.RenameField(a[1], a[2], a[3])
	case "option-name":
		w.sim.RenameOption(a[1], a[2], a[3], a[4])
	case "blocker":
		w.person("ana").Block(a[1], a[2])
	case "assignee":
		w.person("ana").Assign(a[1], w.person(a[2]).ID)
	case "checklist":
		w.person("ana").AddChecklist(a[1], a[2], a[3:]...)
	case "attachment":
		listed, _ := strconv.ParseInt(append(a, "")[4], 10, 64)
		w.person("ana").AttachListed(a[1], a[2], []byte(a[3]), listed)
	case "account":
		user := w.sim.AddUser(clickupsim.User{Name: "Remote", Token: "pk_9_REMOTESTOKEN", Timezone: a[1]})
		w.ts.Setenv("CLICKUP_TOKEN", user.Token)
	case "date":
		date, err := time.Parse(time.RFC3339, a[3])
		w.ts.Check(err)
		w.person("ana").SetField(a[1], a[2], date)
	default:
		w.ts.Fatalf("%s cannot be arranged", a[0])
	}
}
