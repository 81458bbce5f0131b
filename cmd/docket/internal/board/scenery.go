package board

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v4"

	"docket/clickup/clickupsim"
	"docket/playbooks/examples"
)

//go:embed scenery
var sceneryFiles embed.FS

// scenery is what the board starts with.
type scenery struct {
	Lists []struct {
		Name     string
		Statuses []string
		Fields   []clickupsim.Field
		Tickets  []struct {
			Title, Description, Status, Assignee string
			Tags                                 []string
			Fields                               map[string]any
		}
	}
	Groups map[string][]string // those that not all of Ana, Ben and Cleo are in
	Tours  []tour

	folder string // of the playbooks
	own    bool   // they are the user's, so they need what the lists lack
}

// tour is the hints for one shipped playbook.
type tour struct {
	Playbook string
	Hints    []hint
}

// setUp returns the scenery for the playbooks in folder. Without a folder, it
// unpacks the shipped ones under root.
func setUp(root, folder string) (*scenery, error) {
	set, file := &scenery{own: folder != ""}, "scenery/shipped.yaml"
	var err error
	if set.own {
		file = "scenery/own.yaml"
		set.folder, err = ownFolder(folder)
	} else {
		set.folder = filepath.Join(root, "playbooks")
		err = unpack(root)
	}
	if err != nil {
		return nil, err
	}
	data, err := sceneryFiles.ReadFile(file)
	return set, errors.Join(err, yaml.Load(data, set, yaml.WithKnownFields()))
}

func ownFolder(folder string) (string, error) {
	if _, err := os.ReadDir(folder); err != nil {
		return "", fmt.Errorf("cannot read the folder %s (%w): give --playbooks the folder that your playbooks are in", folder, errors.Unwrap(err))
	}
	return filepath.Abs(folder)
}

// unpack puts the examples, and the board's own playbook, into root/playbooks.
func unpack(root string) error {
	own, _ := fs.Sub(sceneryFiles, "scenery/playbooks") // the name is valid
	folder := filepath.Join(root, "playbooks")
	if err := errors.Join(os.CopyFS(folder, examples.FS), os.CopyFS(folder, own)); err != nil {
		return err
	}
	// Embedded files have no mode, so a script is known by its first line.
	return filepath.WalkDir(folder, func(file string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(file)
		if bytes.HasPrefix(data, []byte("#!")) {
			err = os.Chmod(file, 0o755)
		}
		return err
	})
}
