package replay

import (
	"testing"

	"docket/playbooks/run"
)

func TestNamesAndAddressesAreReplacedConsistently(t *testing.T) {
	m := mask{aliases: newAliases([]run.Person{
		{ID: "1", Name: "Ana López", Email: "ana@corp.example"},
		{ID: "2", Name: "Alex Meier", Email: "alex@corp.example"},
		{ID: "3", Name: "田中"},
	}, "")}
	for _, c := range [][2]string{
		{"Ana López <ana@corp.example>", "Blair Doe <blair@example.com>"},
		{"ask @ana or ANA@corp.example about Ana's banana", "ask @blair or blair@example.com about Blair's banana"},
		{"Alex, not stranger@else.example", "Casey, not someone@example.com"},
		{"?to=Ana%40corp.example&by=Ana%20L%C3%B3pez%2C", "?to=blair%40example.com&by=Blair%20Doe%2C"},
		{"u%253Dana%2540corp.example, ana&#64;corp.example", "u%253Dblair%2540example.com, blair&#64;example.com"},
		{`{"a": "hi\nAna L\u00f3pez\tana@corp.example"}`, `{"a": "hi\nBlair Doe\tblair@example.com"}`},
		{`C:\new\ana 5%Alex o'neil@else.example`, `C:\new\blair 5%Casey someone2@example.com`},
		{`\u7530\u4e2dさん`, "Devonさん"},
		{"田中さん has left-pad@1.2.3", "Devonさん has left-pad@1.2.3"},
	} {
		if got := m.text(c[0]); got != c[1] {
			t.Errorf("%q became %q, want %q", c[0], got, c[1])
		}
	}
	const want = `{"blair@example.com":[{"email":"blair@example.com","id":"blair@example.com","name":"Blair","role":"member"}]}`
	if got := m.value(run.JSON(`{"ana@corp.example":[{"id":"1","name":"Ana","email":"ana@corp.example","role":"member"}]}`)); string(got) != want {
		t.Errorf("got %s", got)
	}
}
