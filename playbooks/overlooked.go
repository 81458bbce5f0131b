package playbooks

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"docket/internal/lazy"
	"docket/internal/warning"
	"docket/playbooks/internal/format"
	"docket/playbooks/strict"
)

var (
	hasSteps = lazy.Regexp(`(?m)(^|\A\s*\{[^\x00]*)["']?steps["']?\s*:`)
	// The files of CI systems have steps too, but none of these beside them.
	hasOurKeys = lazy.Regexp(`(?m)(^|\A\s*\{[^\x00]*)["']?(triggers|onFailure)["']?\s*:|^name\s*:[^\x00]*^version\s*:`)

	// misnamed matches the name of a file that an editor or a slip has given another ending.
	misnamed = lazy.Regexp(`(?i)^[^.]*$|\.(txt|json|markdown|mdx|yam|ymal|yalm|playbook)$`)
)

// Overlooked warns of what [Discover] passes over although it seems meant to be read.
// dir is where fsys is on disk.
func Overlooked(fsys fs.FS, dir string) (faults strict.Faults) {
	found, _ := Discover(fsys) // whoever loads the folder says why it cannot be read
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case hidden && err != nil:
			return fs.SkipDir
		case err != nil:
			return err
		case entry.IsDir() && (hidden || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !hidden && !entry.IsDir() && !slices.Contains(found, name):
			if why := whyOverlooked(fsys, name); why != "" {
				faults.Warn(warning.OverlookedFile, strict.Pos{File: filepath.Join(dir, filepath.FromSlash(name))},
					"%s", why)
			}
		}
		return nil
	})
	return faults
}

func whyOverlooked(fsys fs.FS, name string) string {
	const ignored = "this looks like a playbook, but docket ignores it, because "
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil && hasPlaybookEnding(name):
		return "this link leads nowhere, so docket ignores it; correct or remove it"
	case err != nil:
		return ""
	case info.IsDir():
		return whyNotFollowed(fsys, name)
	case !info.Mode().IsRegular() || !hasPlaybookEnding(name) && !misnamed.MatchString(path.Base(name)):
		return ""
	}
	data, _ := format.ReadFile(fsys, name, strict.MaxSize)
	source, _ := strict.Text(name, data)
	if format.IsMarkdown(name) {
		source = outsideCode(source)
	}
	switch declared := format.IsPlaybook("", []byte(source)); {
	case !hasSteps.MatchString(source):
		return ""
	case !declared && hasOurKeys.MatchString(source):
		return ignored + "it lacks apiVersion: docket/v1; start it with that line and kind: Playbook"
	case declared && format.IsMarkdown(name):
		return ignored + "it has no front matter; put its YAML at the very top, between two lines of ---"
	case declared:
		return ignored + "of its name; end that in .yaml or .md"
	}
	return ""
}

// whyNotFollowed looks only at the top of a linked folder, since a link can lead anywhere.
func whyNotFollowed(fsys fs.FS, link string) string {
	entries, _ := fs.ReadDir(fsys, link) // what cannot be read holds no playbook
	for _, entry := range entries {
		if isPlaybook(fsys, path.Join(link, entry.Name())) {
			return "docket follows no link to a folder, so it ignores " + entry.Name() + " in this one; link to each file"
		}
	}
	return ""
}

// outsideCode returns Markdown without its fenced code, where a README shows examples.
func outsideCode(markdown string) string {
	var outside strings.Builder
	for i, part := range strings.Split(strings.ReplaceAll("\n"+markdown, "\n~~~", "\n```"), "\n```") {
		if i%2 == 0 {
			outside.WriteString(part)
		}
	}
	return outside.String()
}

func hasPlaybookEnding(name string) bool {
	return slices.Contains([]string{".md", ".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}
