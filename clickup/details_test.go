package clickup_test

import (
	"testing"

	"docket/clickup"
)

func TestRelationsAndChecklistsAreReadFromEitherEnd(t *testing.T) {
	task := must(answering(200, `{"id":"a","date_updated":"5","status":{"status":"new"},"list":{"id":"1"},
		"dependencies":[{"task_id":"a","depends_on":"b"},{"task_id":"c","depends_on":"a"},"odd"],
		"checklists":[{"id":"l","items":[
			{"id":"1","name":"One","children":[{"id":"2","name":"Two","resolved":true}]},
			{"id":"2","name":"Two","resolved":true,"children":["3"]}]}]}`).Task(t.Context(), "a"))
	equal(t, "blockers", task.BlockedBy, []string{"b"})
	equal(t, "items", task.Items(), []clickup.Item{
		{ID: "1", Name: "One", Checklist: "l"}, {ID: "2", Name: "Two", Checklist: "l", Checked: true},
	})
}

func TestABodyIsWrittenAsTheMarkdownThatItCameFrom(t *testing.T) {
	for _, src := range []string{
		"**bold** and *italic* and ~~struck~~", "a [label](https://example.com/x) and `code`", "`` a`b ``",
		"### Head\n\n> quoted\n\n- one\n   - two", "before\n````\n```\n````\n\nafter", "!release my_service",
	} {
		equal(t, "Markdown", clickup.Markdown(src).Markdown(), src)
	}
}
