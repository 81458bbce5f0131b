package clickup

import (
	"context"
	"errors"
	"net/url"
	"slices"
)

type wireFolder struct {
	ID, Name text
	Parent   text `json:"parent_folder"`
	Space    wireName
	Lists    []wireList
	Folders  []wireName
}

// FolderLists returns the lists in a folder and then those in its subfolders, perhaps
// without their statuses. It takes two requests or more.
func (c *Client) FolderLists(ctx context.Context, id string) ([]List, error) {
	own, err := listing[wireList](ctx, c, get("v2", "folder", id, "list"), "lists")
	if err != nil {
		return nil, err
	}
	// The folders of the space come with their lists, so one request does for all
	// subfolders. A token may have been given only the folder, though.
	if len(own) > 0 && own[0].Space.ID != "" {
		folders, err := c.folders(ctx, string(own[0].Space.ID))
		if !errors.Is(err, ErrNotFound) {
			return append(liveLists(own), listsBelow(text(id), folders)...), err
		}
	}
	below, err := c.subfolderLists(ctx, id)
	return append(liveLists(own), below...), err
}

func (c *Client) folders(ctx context.Context, space string) ([]wireFolder, error) {
	return listing[wireFolder](ctx, c, get("v2", "space", space, "folder"), "folders")
}

// listsBelow returns the lists of those folders that are below one, at any depth.
func listsBelow(top text, folders []wireFolder) (lists []List) {
	for parents, i := []text{top}, 0; i < len(parents); i++ {
		for _, f := range folders {
			if f.Parent == parents[i] && !slices.Contains(parents, f.ID) {
				parents, lists = append(parents, f.ID), append(lists, liveLists(f.Lists)...)
			}
		}
	}
	return lists
}

// subfolderLists asks each subfolder itself, and passes over those that are out of reach.
func (c *Client) subfolderLists(ctx context.Context, id string) (lists []List, _ error) {
	k := get("v2", "folder", id)
	k.query = url.Values{"include_subfolders": {"true"}}
	var folder wireFolder
	if err := c.do(ctx, k, &folder); err != nil {
		return nil, err
	}
	for _, sub := range folder.Folders {
		below, err := c.FolderLists(ctx, string(sub.ID))
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		lists = append(lists, below...)
	}
	return lists, nil
}
