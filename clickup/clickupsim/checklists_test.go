package clickupsim

import "testing"

func TestADuplicateHasChecklistsOfItsOwn(t *testing.T) {
	s := New(Options{})
	ana := s.AddUser(User{Name: "Ana", Role: Member})
	original := ana.Create(Task{List: s.AddList(List{Name: "Work", Statuses: Statuses("to do", "closed")}), Name: "Original"})
	ana.AddChecklist(original, "Before", "Tests")
	twin, _ := s.Task(ana.Duplicate(original))
	if len(twin.Checklists) != 1 || checklistOwner(twin.Checklists[0].ID) != twin.ID || twin.Checklists[0].Items[0].Name != "Tests" {
		t.Errorf("%s has the checklists %+v", twin.ID, twin.Checklists)
	}
}
