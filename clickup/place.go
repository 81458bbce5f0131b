package clickup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"docket/internal/lazy"
)

// Level is how high a place is in ClickUp's hierarchy.
type Level string

// A space holds folders and lists, and a folder holds lists.
const (
	LevelSpace  Level = "space"
	LevelFolder Level = "folder"
	LevelList   Level = "list"
)

// Place is a space, a folder or a list.
type Place struct {
	Level    Level
	ID, Name string
	Folder   string // the name of the folder that a list is in, if any
}

// Spaces returns the spaces that the token can see.
func (c *Client) Spaces(ctx context.Context) ([]Place, error) {
	spaces, err := listing[wireName](ctx, c, get("v2", "team", c.workspace, "space"), "spaces")
	return each(spaces, func(s wireName) Place {
		return Place{Level: LevelSpace, ID: string(s.ID), Name: string(s.Name)}
	}), err
}

// Contents returns what is in a space: the lists outside its folders, and then
// each folder followed by its lists. It takes two requests.
func (c *Client) Contents(ctx context.Context, space string) ([]Place, error) {
	var places []Place
	add := func(lists []List, folder string) {
		for _, l := range lists {
			places = append(places, Place{Level: LevelList, ID: l.ID, Name: l.Name, Folder: folder})
		}
	}
	lists, folders, err := c.space(ctx, space)
	add(lists, "")
	for _, f := range folders {
		places = append(places, Place{Level: LevelFolder, ID: string(f.ID), Name: string(f.Name)})
		add(liveLists(f.Lists), string(f.Name))
	}
	return places, err
}

var (
	workspaceURL = lazy.Regexp(`^(?:https?://)?[^/]+\.[^/]+/(?:t/(\d+)/[^/?#]|(\d+)(?:[/?#]|$))`)
	// An address ends in a level and its id, as /v/li/901 and /v/b/f/801 do, or
	// in a view's id, as /v/b/3c-105 does.
	placeURL = lazy.Regexp(`/v/(?:[a-z]+/)?(li|f|s)/(\d+)(?:[/?#]|$)`)
	viewURL  = lazy.Regexp(`/v/[a-z]+/([a-z\d]+(?:-[a-z\d]+)+)(?:[/?#]|$)`)
	// The views that every place has are named by its level and its id.
	standardView = lazy.Regexp(`^([456])-(\d+)-\d+$`)

	levels = map[string]Level{"s": LevelSpace, "4": LevelSpace, "f": LevelFolder, "5": LevelFolder, "li": LevelList, "6": LevelList}
)

// WorkspaceID returns the workspace that an address of ClickUp's web app names.
func WorkspaceID(address string) (id string, ok bool) {
	m := workspaceURL.FindStringSubmatch(strings.TrimSpace(address))
	if m == nil {
		return "", false
	}
	return m[1] + m[2], true
}

// Locate returns the level and id of what an address of ClickUp's web app shows.
// A ticket stands for its list. It takes a request for a ticket or a saved view,
// and otherwise none, so the place need not exist.
func (c *Client) Locate(ctx context.Context, address string) (Place, error) {
	address = strings.TrimSpace(address)
	if m := placeURL.FindStringSubmatch(address); m != nil {
		return Place{Level: levels[m[1]], ID: m[2]}, nil
	}
	if m := viewURL.FindStringSubmatch(address); m != nil {
		return c.view(ctx, m[1])
	}
	if id, err := TaskID(address); err == nil && taskURL.MatchString(address) {
		t, err := c.Task(ctx, id)
		return Place{Level: LevelList, ID: t.List.ID}, err
	}
	return Place{}, fmt.Errorf("%.100q is not the address of a list, folder, space or ticket", address)
}

func (c *Client) view(ctx context.Context, id string) (Place, error) {
	if m := standardView.FindStringSubmatch(id); m != nil {
		return Place{Level: levels[m[1]], ID: m[2]}, nil
	}
	k := get("v2", "view", id)
	var reply struct {
		View struct{ Parent struct{ ID, Type text } }
	}
	if err := c.do(ctx, k, &reply); err != nil {
		return Place{}, err
	}
	parent := reply.View.Parent
	level, ok := levels[string(parent.Type)]
	switch {
	case parent.ID == "":
		return Place{}, k.unreadable("parent")
	case !ok:
		return Place{}, errors.New("that view belongs to no single list, folder or space")
	}
	return Place{Level: level, ID: string(parent.ID)}, nil
}
