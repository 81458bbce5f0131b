package format

import (
	"encoding/json"

	"docket/internal/lazy"
	"docket/playbooks/internal/machine"
	"docket/playbooks/run"
)

var schemaRef = lazy.Regexp(`#/schemas/([^/"]+)`)

// definition returns a built step's [machine.Step.Source]: its keys, and what it gets from the
// rest of the playbook. The steps below it have their own. Its id, title and description,
// comments and the order of keys make no difference.
func (b *builder) definition(s *machine.Step, d *stepDecl) string {
	keys, _ := d.node.Value().(map[string]any)
	delete(keys, "id")
	delete(keys, "title")
	delete(keys, "description")
	if group, ok := keys[d.group()].(map[string]any); ok {
		delete(group, "steps")
	} else {
		delete(keys, "parallel")
	}
	all := struct {
		Keys, Schemas        map[string]any
		Env, Secrets         map[string]string
		Instructions, Runner string
		ReadOnly, Strict     bool
		Skills               map[string]run.SkillFolder
	}{
		Keys: keys, Schemas: map[string]any{}, Env: map[string]string{}, Secrets: s.Secrets,
		Instructions: s.Instructions, Runner: s.Runner, ReadOnly: s.ReadOnly, Strict: s.Script && b.isStrict(d.Shell),
	}
	if d.Agent != nil {
		all.Skills = d.Agent.Skills
	}
	for name, value := range s.Env {
		all.Env[name] = value.String()
	}
	text, _ := json.Marshal(all) // Plain values always encode.
	for unread := [][]byte{text}; len(unread) > 0; unread = unread[1:] {
		for _, ref := range schemaRef().FindAllSubmatch(unread[0], -1) {
			name := string(ref[1])
			if _, known := all.Schemas[name]; !known && b.Schemas[name] != nil {
				all.Schemas[name] = b.Schemas[name].Value()
				schema, _ := json.Marshal(all.Schemas[name])
				unread = append(unread, schema)
			}
		}
	}
	if len(all.Schemas) > 0 {
		text, _ = json.Marshal(all)
	}
	return string(text)
}
