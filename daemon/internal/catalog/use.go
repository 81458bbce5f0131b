package catalog

import (
	"fmt"
	"slices"

	"docket/playbooks"
	"docket/playbooks/run"
)

// withoutKept leaves out the files of old versions that are kept only for others to use.
func withoutKept(files []File) []File {
	var all []*playbooks.Playbook
	for _, f := range files {
		if f.Playbook != nil {
			all = append(all, f.Playbook)
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Playbook != nil && f.Playbook.KeptForUse(all) })
}

// checkUses refuses a file that would pin other content under a published version than
// that version has.
func (f *File) checkUses(in Folder, published []run.Ref) {
	if f.Playbook == nil {
		return
	}
	for _, used := range f.Playbook.UsedReleases() {
		if used.Clashes(published) {
			f.refuse(in, fmt.Sprintf("it uses %s %s, which is published with other content than its file now has: "+
				"put that file back as it was, or raise its version and use the new one", used.Name, used.Version))
			return
		}
	}
}
