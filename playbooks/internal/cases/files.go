package cases

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing/fstest"

	"docket/playbooks/internal/archive"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// fileSet is files by name, each with its text if the case gives one.
type fileSet struct {
	texts map[string]*string
	pos   strict.Pos
}

// UnmarshalStrict reads texts by name, or only names.
func (f *fileSet) UnmarshalStrict(d *strict.Decoder, n *strict.Node) {
	*f = fileSet{map[string]*string{}, n.Pos}
	add := func(name *strict.Node, text *string) {
		if fault := archive.CheckName(name.Text); fault != nil {
			d.Faults.Errorf(name.Pos, "%v", fault)
		}
		f.texts[name.Text] = text
	}
	switch n.Kind {
	case strict.Map:
		for _, pair := range n.Pairs {
			text := new(string)
			d.Decode(pair.Value, text)
			add(pair.Key, text)
		}
	case strict.List:
		for _, item := range n.Items {
			add(item, nil)
		}
	default:
		d.Mismatch(n, "texts by name, such as { plan.txt: No changes. }, or a list of names")
	}
}

// DescribeStrict implements [strict.Describer].
func (*fileSet) DescribeStrict(s *strict.Shapes) strict.Shape {
	return strict.AnyOf(strict.ShapeOf[map[string]string](s), strict.ShapeOf[[]string](s))
}

type mockedFiles struct{ fs.FS }

func (mockedFiles) Close() error { return nil }

// leave adds the files and the log of a mock to its result.
func (m mock) leave(r run.Result) run.Result {
	if m.Log != "" {
		r.Log = m.Log
	}
	if m.Files == nil {
		return r
	}
	files := fstest.MapFS{}
	for name, text := range m.Files.texts {
		files[name] = new(fstest.MapFile)
		if text != nil {
			files[name].Data = []byte(*text)
		}
	}
	r.Yield = mockedFiles{files}
	return r
}

// judgeFiles holds a step to exactly the files that are expected.
func (t *trial) judgeFiles(s run.Step, want *fileSet) {
	var names, wanted []string
	for _, ref := range run.FilesOf(t.host.Run().Steps, s.Path) {
		names = append(names, ref.Name)
		if text := want.texts[ref.Name]; text != nil && !isText(ref, *text) {
			t.differ(want.pos, "the file "+ref.Name+" of "+s.Path, show(*text), show(t.read(ref)))
		}
	}
	for name := range want.texts {
		wanted = append(wanted, name)
	}
	slices.Sort(names)
	slices.Sort(wanted)
	if !slices.Equal(names, wanted) {
		t.differ(want.pos, "files of "+s.Path, "["+strings.Join(wanted, ", ")+"]", "["+strings.Join(names, ", ")+"]")
	}
}

// isText reports whether a file holds a text, with or without a line break after it.
func isText(ref run.FileRef, text string) bool {
	return slices.ContainsFunc([]string{text, text + "\n"}, func(text string) bool {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) == ref.SHA256
	})
}

func (t *trial) read(ref run.FileRef) string {
	var content bytes.Buffer
	if err := t.host.Files().Copy(context.Background(), &content, ref); err != nil {
		return err.Error()
	}
	return content.String()
}
