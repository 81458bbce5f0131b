package clickupsim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"docket/internal/simnet"
)

func (s *Sim) getUser(x *exchange) (any, error) {
	return object{"user": struct {
		wireUser
		Timezone string `json:"timezone,omitempty"`
	}{s.wireUser(x.User), s.byID[x.User].Timezone}}, nil
}

func (s *Sim) getWorkspaces(*exchange) (any, error) {
	members := []object{}
	for _, u := range s.users {
		if w := s.wireUser(u.ID); u.Role != Outsider {
			w.Role = u.Role
			members = append(members, object{"user": w})
		}
	}
	team := object{"id": s.workspace, "name": "Simulated workspace", "color": "#7b68ee", "avatar": nil, "members": members}
	return object{"teams": []object{team}}, nil
}

func (s *Sim) getSpaces(x *exchange) (any, error) {
	spaces := []object{}
	for _, id := range slices.Sorted(maps.Keys(s.spaces)) {
		spaces = append(spaces, object{"id": id, "name": s.spaces[id].Name, "private": false, "archived": false})
	}
	return object{"spaces": spaces}, nil
}

func (s *Sim) getView(x *exchange) (any, error) {
	i := slices.IndexFunc(s.views, func(v View) bool { return v.ID == x.params["view"] })
	if i < 0 {
		return nil, errNoAccess
	}
	v := s.views[i]
	parent := cmp.Or(v.List, v.Folder, v.Space, s.workspace)
	level := cmp.Or(when(v.List != "", 6), when(v.Folder != "", 5), when(v.Space != "", 4), 7)
	return object{"view": object{"id": v.ID, "name": "Board", "type": "board", "parent": object{"id": parent, "type": level}}}, nil
}

func (s *Sim) getFolders(x *exchange) (any, error) {
	folders := []object{}
	for _, f := range s.folders {
		if f.Space == x.params["space"] {
			folders = append(folders, s.wireFolder(f))
		}
	}
	return object{"folders": folders}, nil
}

func (s *Sim) getFolder(x *exchange) (any, error) {
	f := s.folder(x.params["folder"])
	w, below := s.wireFolder(f), []object{}
	for _, sub := range s.folders {
		if sub.Parent == f.ID {
			below = append(below, object{"id": sub.ID})
		}
	}
	if x.flag("include_subfolders") {
		w["folders"] = below
	}
	return w, nil
}

func (s *Sim) wireFolder(f *Folder) object {
	w := object{
		"id": f.ID, "name": f.Name, "orderindex": slices.Index(s.folders, f),
		"override_statuses": f.Statuses != nil, "hidden": false, "lists": s.wireLists(f.Space, f.ID),
		"space": wirePlace{ID: f.Space, Name: s.spaces[f.Space].Name, Access: true},
	}
	if f.Parent != "" {
		w["parent_folder"] = f.Parent
	}
	return w
}

func (s *Sim) getSpaceLists(x *exchange) (any, error) {
	return object{"lists": s.wireLists(x.params["space"], "")}, nil
}

func (s *Sim) getFolderLists(x *exchange) (any, error) {
	f := s.folder(x.params["folder"])
	return object{"lists": s.wireLists(f.Space, f.ID)}, nil
}

func (s *Sim) wireLists(space, folder string) []object {
	lists := []object{}
	for _, l := range s.lists {
		if l.Space == space && l.Folder == folder && !l.deleted && !l.hidden {
			lists = append(lists, s.wireList(l))
		}
	}
	return lists
}

func (s *Sim) wireList(l *list) object {
	return object{
		"id": l.ID, "name": l.Name, "orderindex": slices.Index(s.lists, l), "content": "", "task_count": 0,
		"priority": nil, "assignee": nil, "due_date": nil, "start_date": nil,
		"folder": s.folderPlace(l), "space": wirePlace{ID: l.Space, Name: s.spaces[l.Space].Name, Access: true},
		"archived": false, "override_statuses": l.Statuses != nil, "permission_level": "create",
	}
}

func (s *Sim) getList(x *exchange) (any, error) {
	l := x.list
	statuses, group := s.statuses(l)
	w := s.wireList(l)
	w["deleted"] = l.deleted
	w["inbound_address"] = fmt.Sprintf("a.t.%s.u-%s.%x@tasks.clickup.test", l.ID, x.User, simnet.Hash(l.ID))
	w["statuses"] = each(statuses, func(st Status) wireStatus {
		status := s.wireStatus(l, st)
		status.Group = group
		return status
	})
	return w, nil
}
