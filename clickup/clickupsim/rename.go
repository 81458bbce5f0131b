package clickupsim

import (
	"cmp"
	"fmt"
	"slices"

	"docket/internal/simnet"
)

// RenameList gives a list another name. No task is updated by any of the renames.
func (s *Sim) RenameList(list, to string) { s.locked(func() { s.listByID[list].Name = to }) }

// RenameStatus renames a status in all lists that share it with the given one.
// Nobody knows whether ClickUp lets it keep its id, so the caller chooses.
func (s *Sim) RenameStatus(list, from, to string, keepID bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	statuses, group := s.statuses(s.listByID[list])
	statuses = slices.Clone(statuses)
	statuses[slices.IndexFunc(statuses, func(st Status) bool { return st.Name == from })].Name = to
	if keepID {
		s.statusIDs[group+to] = s.statusID(group, from)
		s.statusIDs[group+from] = group + "_" + s.uuid()
	}
	switch l := s.listByID[list]; group {
	case "sc" + l.ID:
		l.Statuses = statuses
	case "c" + l.Folder:
		s.folder(l.Folder).Statuses = statuses
	default:
		s.spaces[l.Space].Statuses = statuses
	}
	for _, t := range s.tickets {
		next := *t.latest()
		if _, own := s.statuses(s.listByID[next.List]); own == group && next.Status == from {
			next.Status = to
			s.commit(actor{user: clickBot}, t, next, TaskEdited, "status renamed")
		}
	}
}

func (s *Sim) statusID(group, name string) string {
	return cmp.Or(s.statusIDs[group+name], fmt.Sprintf("%s_%08x", group, uint32(simnet.Hash(name))))
}

// RenameField changes what the API calls a custom field. [Task.Fields] and a [Person]
// still know it by its first name, so it may take the name of another.
func (s *Sim) RenameField(list, field, to string) {
	s.locked(func() { s.renamed[s.listByID[list].field(field).ID] = to })
}

// RenameOption is like [Sim.RenameField] for an option of a drop-down or labels field.
func (s *Sim) RenameOption(list, field, option, to string) {
	s.locked(func() { s.renamed[s.listByID[list].field(field).optionID(option)] = to })
}

func (l *list) field(name string) Field {
	return l.Fields[slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == name })]
}

// nameOf returns what the field or option with that id is called now.
func (s *Sim) nameOf(id, first string) string { return cmp.Or(s.renamed[id], first) }
