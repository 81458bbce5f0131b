package board

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const ownConfig = `
clickup: { url: %[1]s, token: pk_the_real_token, workspace: "1", lists: ["2"], home: 86real, state: link }
teams: { url: %[1]s, loginUrl: %[1]s, tenant: t, clientId: c, poll: 10ms, chats: { ops: "19:a@thread.v2" } }
key: ${NOT_ON_THIS_MACHINE}
playbooks: %[3]s
secrets: { deploy: the-real-deploy-key, for_agent: "${AGENT_KEY}", clickup: pk_the_real_token }
providers:
  hosted: { type: openai, url: %[2]s, apiKey: "${MODEL_KEY}" }
agents:
  ours: { type: command, command: [./agent.sh], secrets: { KEY: for_agent, TOKEN: clickup } }
groups:
  editors: [zoe@corp.example, 4711]
`

func TestOwnConfig(t *testing.T) {
	real := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the config's ClickUp or Teams was asked for %s", r.URL)
	}))
	t.Cleanup(real.Close)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("Authorization"); key != "Bearer the-${model}-key" {
			t.Errorf("the provider was sent %q", key)
		}
		fmt.Fprint(w, `{"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "my model"}}],
			"usage": {"prompt_tokens": 1, "completion_tokens": 1}}`)
	}))
	t.Cleanup(model.Close)
	const steps = `steps:
  - { id: think, model: { provider: hosted, name: big }, instructions: Think. }
  - { id: work, agent: { use: ours }, instructions: Work. }
  - { id: script, run: 'echo "$DEPLOY" | cut -c1-7', secrets: [deploy] }
  - id: sign
    approval: { by: [%s], show: "{{ steps.think.output }}, {{ steps.work.output }}, {{ steps.script.output }}" }`
	dir, save := folder(t, fmt.Sprintf(steps, "editors"))
	home := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	config := fmt.Sprintf(ownConfig, real.URL, model.URL, dir)
	write("docket.yaml", config)
	write(".env", "AGENT_KEY=the-agents-key\nMODEL_KEY=the-${model}-key\n")
	write("agent.sh", "#!/bin/sh\n"+`[ "$KEY" = the-agents-key ] && [ "$TOKEN" != pk_the_real_token ] && echo my agent`)

	v := start(t, "--config", filepath.Join(home, "docket.yaml"))
	s := v.state()
	ticket, pid := s.ticket("A first ticket").ID, s.Daemon.PID
	v.do("comment", request{Ticket: ticket, Text: "!run mine"})
	s = v.hear("my model, my agent, made-up")
	for name, role := range map[string]string{"Zoe": "in editors", "User 4711": "in editors", "Ana": "in no group"} {
		if !slices.ContainsFunc(s.People, func(p person) bool { return p.Name == name && strings.HasSuffix(p.Role, role) }) {
			t.Errorf("%s is not %s: %+v", name, role, s.People)
		}
	}
	v.do("comment", request{As: "Zoe", Ticket: ticket, Text: "!approve"})
	for _, c := range v.hear("run 1 · succeeded").ticket("A first ticket").Comments {
		last := c.Lines[len(c.Lines)-1].Spans[0]
		if c.Author == "docket" && (strings.Contains(last.Text, "docket:v1:") || !strings.Contains(last.Link, "#docket:v1:")) {
			t.Errorf("with state: link, a comment ends in %+v", last)
		}
	}

	t.Log("a group that the config lacks is not made up")
	save(fmt.Sprintf(steps, "bosses"))
	v.await("a refusal", func(s state) bool {
		return s.Playbooks[0].InUse != "" && strings.Contains(s.Playbooks[0].Faults[0], "bosses")
	})

	t.Log("a fault in the config is shown until it is mended")
	write("docket.yaml", config+"  bosses: [Ana]\n")
	v.await("the fault", func(s state) bool { return len(s.Notices) == 1 && strings.Contains(s.Notices[0], "docket.yaml:13:") })
	write("docket.yaml", config+"  bosses: [ana@example.com]\n")
	s = v.await("the mended config", func(s state) bool { return len(s.Notices)+len(s.Playbooks[0].Faults) == 0 })
	if s.Daemon.PID != pid {
		t.Errorf("a new group has restarted the daemon:\n%s", s.story())
	}
}
