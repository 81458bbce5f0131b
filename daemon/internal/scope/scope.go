// Package scope knows which lists docket watches, and the statuses of any list.
//
// Statuses differ from list to list, and so does the name of the closed one, so
// nothing in docket assumes a name: it asks here.
package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"docket/clickup"
	"docket/playbooks/run"
)

// Selection names what to watch, as the config does.
type Selection struct{ Lists, Folders, Spaces []string }

// Scope is safe for concurrent use.
type Scope struct {
	client *clickup.Client
	sel    Selection

	mu      sync.Mutex
	watched []string
	lists   map[string]clickup.List
}

// Open resolves a selection. If part of it does not exist, the error says so in
// the words of the config.
func Open(ctx context.Context, client *clickup.Client, sel Selection) (*Scope, error) {
	s := &Scope{client: client, sel: sel, lists: map[string]clickup.List{}}
	return s, s.Refresh(ctx)
}

// Refresh finds the lists that folders and spaces have gained or lost.
func (s *Scope) Refresh(ctx context.Context) error {
	ids := slices.Clone(s.sel.Lists)
	for _, group := range []struct {
		kind  string
		ids   []string
		lists func(context.Context, string) ([]clickup.List, error)
	}{{"folder", s.sel.Folders, s.client.FolderLists}, {"space", s.sel.Spaces, s.client.SpaceLists}} {
		for _, id := range group.ids {
			lists, err := group.lists(ctx, id)
			if err != nil {
				return explain(err, group.kind, id)
			}
			for _, l := range lists {
				ids = append(ids, l.ID)
				s.rename(l)
			}
		}
	}
	var watched []string
	for _, id := range ids {
		if _, err := s.Get(ctx, id); err != nil {
			return explain(err, "list", id)
		}
		if !slices.Contains(watched, id) {
			watched = append(watched, id)
		}
	}
	if len(watched) == 0 {
		return errors.New("the folders and spaces in the config hold no list: create one there, or name one in clickup.lists")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watched = watched
	return nil
}

// rename gives a known list the name that it has now.
func (s *Scope) rename(now clickup.List) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l, ok := s.lists[now.ID]; ok && now.Name != "" {
		l.Name = now.Name
		s.lists[now.ID] = l
	}
}

func explain(err error, kind, id string) error {
	if _, refused := errors.AsType[*clickup.Error](err); errors.Is(err, clickup.ErrNotFound) ||
		refused && !clickup.Transient(err) && !errors.Is(err, clickup.ErrToken) {
		return fmt.Errorf("ClickUp has no %s %s that this token can see: correct clickup.%[1]ss, or share the %[1]s with the token's user", kind, id)
	}
	return err
}

// Watched returns the watched lists, those that the config names first.
func (s *Scope) Watched() []clickup.List {
	s.mu.Lock()
	defer s.mu.Unlock()
	lists := make([]clickup.List, len(s.watched))
	for i, id := range s.watched {
		lists[i] = s.lists[id]
	}
	return lists
}

// Scratch is the title of the tickets that docket doctor experiments on.
const Scratch = "docket doctor: scratch ticket"

// Of returns the ids of the watched lists that a ticket is in. A scratch ticket
// is in none, so that no playbook starts on it.
func (s *Scope) Of(t clickup.Task) []string {
	if t.Name == Scratch {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for _, id := range s.watched {
		if id == t.List.ID || slices.Contains(t.Locations, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Lists returns the same lists as playbooks see them.
func (s *Scope) Lists(t clickup.Task) (lists []run.List) {
	for _, id := range s.Of(t) {
		l, _ := s.Known(id)
		lists = append(lists, View(l))
	}
	return lists
}

// View returns a list as playbooks see it.
func View(l clickup.List) run.List { return run.List{ID: l.ID, Name: l.Name} }

// Find returns the id of the first watched list that an id or a name fits. Whoever
// writes to that list must make sure that it is the only one.
func (s *Scope) Find(idOrName string) (id string, ok bool) {
	if fitting := clickup.Fitting(s.Watched(), idOrName); len(fitting) > 0 {
		return fitting[0].ID, true
	}
	return "", false
}

// Known returns a list that has been read before.
func (s *Scope) Known(id string) (clickup.List, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, ok := s.lists[id]
	return l, ok
}

// Get returns any list, watched or not, reading it only the first time.
func (s *Scope) Get(ctx context.Context, id string) (clickup.List, error) {
	if l, ok := s.Known(id); ok {
		return l, nil
	}
	return s.Reload(ctx, id)
}

// Reload reads a list again.
func (s *Scope) Reload(ctx context.Context, id string) (clickup.List, error) {
	l, err := s.client.List(ctx, id)
	if err != nil {
		return l, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists[id] = l
	return l, nil
}
