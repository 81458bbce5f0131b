package step

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/internal/eval"
	"docket/playbooks/run"
)

// Attached checks a value that names files which are to be attached readably.
func (l Lint) Attached(files *eval.Data) {
	if files == nil {
		return
	}
	if t := l.Data(files); !t.Can(eval.List|eval.Object) || len(Literals(files)) > 0 {
		l.Faults.Errorf(files.Node().Pos, `attach takes files of earlier steps, as in "{{ steps.plan.files }}"; `+
			`to pick one by its name, write "{{ filter(steps.plan.files, .name == 'plan.txt') }}"`)
	}
	if l.Class.Above(run.Internal) {
		l.Faults.Warn(warning.PublicAttachment, files.Node().Pos,
			"the playbook is %s, and anyone who has the address of an attachment can read it", l.Class)
	}
}

// Attached returns the files that a value names, as they are called on a ticket: without
// their folders, unless two would then be called alike.
func (c *Call) Attached(files *eval.Data) ([]run.FileRef, error) {
	v, err := files.Value(c.Env)
	if err != nil || files == nil {
		return nil, err
	}
	refs, err := c.Files("attach", v)
	if len(refs) > run.MaxAttached {
		return nil, Faultf("attach got %d files, and a step can attach %d; filter them, or pack them into one", len(refs), run.MaxAttached)
	}
	named := slices.Clone(refs)
	for i, ref := range refs {
		alike := func(other run.FileRef) bool { return other != ref && path.Base(other.Name) == path.Base(ref.Name) }
		named[i].Name = path.Base(ref.Name)
		if slices.ContainsFunc(refs, alike) {
			named[i].Name = strings.ReplaceAll(ref.Name, "/", "-")
		}
	}
	return named, err
}

// SketchFiles names the files in a value for a dry run, as far as env can tell.
func SketchFiles(files *eval.Data, env eval.Env) string {
	v, err := files.Value(env)
	if err != nil {
		return files.Sketch(env)
	}
	var names []string
	for _, item := range Leaves(v) {
		file, _ := item.(map[string]any)
		names = append(names, eval.Text(file["name"]))
	}
	return cmp.Or(strings.Join(names, ", "), "no file")
}

// Leaves returns a value as one list, in which no item is a list.
func Leaves(v any) (all []any) {
	list, ok := v.([]any)
	if !ok {
		return []any{v}
	}
	for _, item := range list {
		all = append(all, Leaves(item)...)
	}
	return all
}
