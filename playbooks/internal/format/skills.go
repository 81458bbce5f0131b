package format

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// maxSkill bounds what a model reads of one skill, which it does with every call.
const maxSkill = 256 << 10

// Skills is what is published of a playbook's skills, by the names that its steps use.
type Skills struct {
	Texts   map[string]string          // without their front matter
	Folders map[string]run.SkillFolder // of those that have further files
}

// skill returns a skill as a step's instructions hold it. An agent is handed the files
// beside it. A model can open none, so it is shown those that the skill points to.
func (b *builder) skill(name strict.At[string], d *stepDecl) string {
	if _, known := b.skills.Texts[name.Value]; !known && b.folder != nil {
		if err := b.readSkill(name); err != nil {
			b.faults.Errorf(name.Pos, "%v", err)
		}
	}
	text := b.skills.Texts[name.Value]
	switch folder, hasFiles := b.skills.Folders[name.Value]; {
	case !hasFiles:
	case d.Agent != nil:
		if d.Agent.Skills == nil {
			d.Agent.Skills = map[string]run.SkillFolder{}
		}
		d.Agent.Skills[name.Value] = folder
	default:
		var left []string
		text, left = withFiles(text, folder)
		if len(left) > 0 {
			b.faults.Warn(warning.PartialSkill, name.Pos, "the model is not shown %s, since it reads only UTF-8, and %d KiB of a skill; "+
				"mend that, or give the skill to an agent", firstOf(left), maxSkill>>10)
		}
	}
	return fmt.Sprintf("<skill name=%q>\n%s\n</skill>", name.Value, text)
}

// readSkill reads a skill from the playbook's folder. From then on it is published with the playbook.
func (b *builder) readSkill(name strict.At[string]) error {
	clean := path.Clean(name.Value)
	if !fs.ValidPath(clean) {
		return fmt.Errorf("%q is not inside the playbook's folder; put the skill in skills/NAME/SKILL.md there", name.Value)
	}
	for _, file := range []string{clean, path.Join(clean, "SKILL.md"), path.Join("skills", clean, "SKILL.md")} {
		data, err := ReadFile(b.folder, file, maxSkill)
		if err != nil || !IsMarkdown(file) {
			continue
		}
		text, faults := strict.Text(file, data)
		if faults.Failed() || len(data) > maxSkill {
			return fmt.Errorf("%s must be text of at most %d KiB", file, maxSkill>>10)
		}
		if start := opening.FindStringIndex(text); start != nil {
			parts := closing().Split(text[start[1]:], 2)
			text = parts[len(parts)-1]
		}
		b.skills.Texts[name.Value] = strings.TrimSpace(text)
		b.readBeside(name, file, text)
		return nil
	}
	return fmt.Errorf("there is no skill %q; name a folder beside the playbook or under skills/ that holds a SKILL.md",
		name.Value)
}

// readBeside reads the files that belong to the skill in file: all of its folder if it has
// one of its own, and otherwise those that it names. What cannot be published is left out.
func (b *builder) readBeside(name strict.At[string], file, text string) {
	dir := path.Dir(file)
	ownFolder := dir != "." && strings.EqualFold(path.Base(file), "SKILL.md")
	c := collection{folder: b.folder, files: map[string]run.File{}}
	var left []string
	_ = fs.WalkDir(b.folder, dir, func(at string, entry fs.DirEntry, err error) error {
		switch base := path.Base(at); {
		case err != nil:
			left = append(left, at)
		case at == dir, at == file:
		case strings.HasPrefix(base, "."), base == "node_modules", base == "__pycache__":
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.IsDir(), !ownFolder && !strings.Contains(text, strings.TrimPrefix(at, dir+"/")):
		case c.readRegular(at, entry) != nil:
			left = append(left, at)
		}
		return nil
	})
	if len(left) > 0 {
		b.faults.Warn(warning.PartialSkill, name.Pos, "the skill is published without %s; it can have %d files of %d MiB together, "+
			"and no link or docket.yaml", firstOf(left), maxFiles, maxFilesSize>>20)
	}
	if len(c.files) > 0 {
		b.skills.Folders[name.Value] = run.SkillFolder{Dir: dir, Files: c.sorted()}
	}
}

// readRegular follows no link: a skill is often a stranger's, and one could lead to a secret.
func (c *collection) readRegular(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return errors.New("not a regular file")
	}
	return c.read(name, info.Mode())
}

// withFiles adds to a skill's text the text files that it points to, and those that they do.
// It returns the paths of those that cannot be shown.
func withFiles(skill string, folder run.SkillFolder) (_ string, left []string) {
	unshown := slices.Clone(folder.Files)
	for texts := []string{skill}; len(texts) > 0; texts = texts[1:] {
		pointer := strings.ToLower(strings.ReplaceAll(texts[0], "%20", " "))
		unshown = slices.DeleteFunc(unshown, func(f run.File) bool {
			name := strings.TrimPrefix(f.Path, folder.Dir+"/")
			if !pointsTo(pointer, strings.ToLower(name)) {
				return false
			}
			text, faults := strict.Text(f.Path, f.Data)
			switch {
			case faults.Failed() && slices.Contains(f.Data, 0): // a picture, or the like
			case faults.Failed(), len(skill)+len(text) > maxSkill:
				left = append(left, f.Path)
			default:
				skill += fmt.Sprintf("\n\n<file path=%q>\n%s\n</file>", name, strings.TrimSpace(text))
				texts = append(texts, text)
			}
			return true
		})
	}
	return skill, left
}

// pointsTo reports whether a text names a file, or its folder as in "see examples/".
func pointsTo(text, file string) bool {
	dir, base := path.Split(file)
	namesFolder := func(end rune) bool { return strings.Contains(text+"\n", dir+string(end)) }
	return strings.Contains(text, base) || dir != "" && strings.ContainsFunc(" \n`)*.,<", namesFolder)
}

// firstOf names the first of some files, and counts the others.
func firstOf(files []string) string {
	if len(files) > 1 {
		return fmt.Sprintf("%s and %d more", files[0], len(files)-1)
	}
	return files[0]
}
