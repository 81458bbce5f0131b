package clickup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"docket/internal/sorting"
)

// Me returns the user whom the token belongs to.
func (c *Client) Me(ctx context.Context) (User, error) {
	k := get("v2", "user")
	var reply struct{ User wireUser }
	if err := c.do(ctx, k, &reply); err != nil {
		return User{}, err
	}
	if reply.User.ID == "" {
		return User{}, k.unreadable("user")
	}
	return reply.User.user(), nil
}

// listing sends a call, and returns the list that its reply must have under key.
func listing[T any](ctx context.Context, c *Client, k call, key string) ([]T, error) {
	var reply map[string]json.RawMessage
	if err := c.do(ctx, k, &reply); err != nil {
		return nil, err
	}
	if rows := as[[]T](reply[key]); rows != nil {
		return rows, nil
	}
	return nil, k.unreadable(key)
}

type wireMember struct {
	User struct {
		wireUser
		Role text
	}
}

// member counts only owners, admins and members as more than guests: a missing
// or unknown role must not grant anything.
func (m wireMember) member() Member {
	const owner, member = 1, 3
	role := m.User.Role.int()
	return Member{User: m.User.user(), Guest: role < owner || role > member}
}

type wireTeam struct {
	ID, Name text
	Members  []wireMember
}

func (t wireTeam) workspace() Workspace {
	return Workspace{ID: string(t.ID), Name: string(t.Name), Members: each(t.Members, wireMember.member)}
}

// Workspaces returns the workspaces that the token can see.
func (c *Client) Workspaces(ctx context.Context) ([]Workspace, error) {
	teams, err := listing[wireTeam](ctx, c, get("v2", "team"), "teams")
	return each(teams, wireTeam.workspace), err
}

type wireList struct {
	ID, Name text
	Deleted  flag
	Space    wireName
	Statuses []wireStatus
}

func (l wireList) list() List {
	sorting.Sort(l.Statuses, func(a, b wireStatus) int {
		x, _ := a.Orderindex.float()
		y, _ := b.Orderindex.float()
		return cmp.Compare(x, y)
	})
	return List{ID: string(l.ID), Name: string(l.Name), Statuses: each(l.Statuses, wireStatus.status)}
}

// List returns a list with the statuses in effect there. A deleted list is [ErrNotFound].
func (c *Client) List(ctx context.Context, id string) (List, error) {
	k := get("v2", "list", id)
	var reply wireList
	switch err := c.do(ctx, k, &reply); {
	case err != nil:
		return List{}, err
	case bool(reply.Deleted):
		return List{}, fmt.Errorf("list %s: %w", id, ErrNotFound)
	case reply.ID == "":
		return List{}, k.unreadable("list")
	}
	return reply.list(), nil
}

// SpaceLists returns the lists in a space and in its folders, perhaps without
// their statuses. It takes two requests.
func (c *Client) SpaceLists(ctx context.Context, id string) ([]List, error) {
	lists, folders, err := c.space(ctx, id)
	for _, folder := range folders {
		lists = append(lists, liveLists(folder.Lists)...)
	}
	return lists, err
}

// space returns the lists of a space that are in no folder, and its folders.
func (c *Client) space(ctx context.Context, id string) ([]List, []wireFolder, error) {
	lists, err := c.lists(ctx, get("v2", "space", id, "list"))
	if err != nil {
		return nil, nil, err
	}
	folders, err := c.folders(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	return lists, folders, nil
}

func (c *Client) lists(ctx context.Context, k call) ([]List, error) {
	lists, err := listing[wireList](ctx, c, k, "lists")
	return liveLists(lists), err
}

func liveLists(lists []wireList) []List {
	gone := func(l wireList) bool { return l.ID == "" || bool(l.Deleted) }
	return each(slices.DeleteFunc(lists, gone), wireList.list)
}
