package format_test

import (
	"slices"
	"testing"
	"testing/fstest"

	"docket/playbooks/internal/format"
)

func TestTestsKeepTheirPositions(t *testing.T) {
	const (
		front = "---\napiVersion: docket/v1\nkind: Playbook\nname: a\nversion: 1\nsteps: [{ id: a, value: 1 }]\n---\n"
		body  = "```yaml\n- name: not a test\n```\n## Tests\n```yaml\n- name: one\n```\n### More\n```sh\nls\n```\n~~~\ntests:\n  - name: two\n~~~\n" +
			"## Notes\n```yaml\n- name: nor this\n```\n"
	)
	_, faults := format.Load("p.md", front+body, fstest.MapFS{}, nil, nil)
	var got []string
	for _, f := range faults { // each case lacks its expect
		got = append(got, f.String())
	}
	if want := []string{"p.md:13:3", "p.md:21:5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFrontMatterMustOpenAndClose(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\n":      "p.md:1:1: a playbook in Markdown starts with its YAML between two lines of ---",
		"---\nname: a\n": "p.md:1:1: the front matter never ends; add a line of --- after it",
	} {
		if _, faults := format.Load("p.md", source, fstest.MapFS{}, nil, nil); faults.Error() != want {
			t.Errorf("%q: got %v", source, faults)
		}
	}
}
