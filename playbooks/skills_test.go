package playbooks_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"docket/playbooks"
	"docket/playbooks/run"
)

const skilled = "apiVersion: docket/v1\nkind: Playbook\nname: p\nversion: 1.0.0\n" +
	"steps: [{ id: a, model: simulated, instructions: Do., skills: [style, tone.md] }]\n"

func skilledFolder(more ...string) fstest.MapFS {
	return files(append(more, "p.yaml", skilled, "tone.md", "See words.txt.", "skills/style/SKILL.md", "See docs/.")...)
}

func TestSkillsFiles(t *testing.T) {
	folder := skilledFolder(
		"words.txt", "a", "other.txt", "b", "skills/style/docs/a.md", "c", "skills/style/docs/logo.png", "\x89\x00",
		"skills/style/docs/latin.txt", "\xe9", "skills/style/docs/long.md", strings.Repeat("x", 300<<10),
		"skills/style/.env", "d", "skills/style/__pycache__/a.pyc", "e", "skills/style/film", strings.Repeat("x", 9<<20),
	)
	folder["skills/style/link"] = &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte("../../other.txt")}
	p, faults := playbooks.Parse(folder, "p.yaml", "", nil)
	if p == nil {
		t.Fatal(faults)
	}
	for _, want := range []string{"without skills/style/film and 1 more", "not shown skills/style/docs/latin.txt and 1 more"} {
		if !strings.Contains(faults.Error(), want) {
			t.Errorf("no warning has %q:\n%v", want, faults)
		}
	}
	again, err := playbooks.Unbundle(p.Bundle(), "")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range again.Files() {
		got = append(got, strings.TrimPrefix(f.Path, "skills/style/docs/"))
	}
	if want := []string{"a.md", "latin.txt", "logo.png", "long.md", "words.txt"}; !slices.Equal(got, want) {
		t.Errorf("it is published with %q, want %q", got, want)
	}
}

func TestVersionPublishedWithoutItsSkillsFiles(t *testing.T) {
	// The digest is the one that the first release gives this playbook.
	released := run.Ref{Name: "p", Version: "1.0.0", Digest: "0c6aa34e37949e661dae8a6109561af3edcd7ab3f4432aedfb75621a578fd349"}
	folder := skilledFolder("skills/style/docs/a.md", "c")
	p, _ := playbooks.Parse(folder, "p.yaml", "", nil)
	if got := p.AsPublished([]run.Ref{released}).Ref(); got != released || p.Ref() == released {
		t.Errorf("%v is taken for %v", p.Ref(), got)
	}
	folder["tone.md"].Data = []byte("Changed.")
	p, _ = playbooks.Parse(folder, "p.yaml", "", nil)
	if p.AsPublished([]run.Ref{released}) != p {
		t.Error("a changed skill passes for the published one")
	}
}
