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
