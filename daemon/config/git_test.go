package config

import (
	"strings"
	"testing"

	"docket/playbooks/run"
)

func TestCommitter(t *testing.T) {
	for written, want := range map[string]run.Committer{
		`Release Bot <bot@example.com>`:        {Name: "Release Bot", Email: "bot@example.com"},
		`"Ng, Zoë"<z@example.com> `:            {Name: "Ng, Zoë", Email: "z@example.com"},
		`ci[bot] <1+ci[bot]@example.com>`:      {Name: "ci[bot]", Email: "1+ci[bot]@example.com"},
		`bot@example.com`:                      {},
		`<bot@example.com>`:                    {},
		`Bot`:                                  {},
		`A <a@example.com>, B <b@example.com>`: {},
	} {
		inFolder(t, map[string]string{"docket.yaml": minimal + "git: { committer: '" + written + "' }\n"})
		c, faults := Peek("docket.yaml")
		refused := strings.Contains(faults.Error(), "a name and a mail address")
		if c.Services.Committer != want || refused != (want == run.Committer{}) {
			t.Errorf("%s: got %+v, %v", written, c.Services.Committer, faults)
		}
	}
}
