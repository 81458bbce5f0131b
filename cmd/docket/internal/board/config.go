package board

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"docket/daemon/config"
	"docket/internal/lazy"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
	"docket/teams/teamssim"
)

// object is a part of docket.yaml.
type object = map[string]any

const (
	tokenFile = "teams-token.json"
	noAgent   = "the board runs no coding agent"
)

// config returns a docket.yaml that offers the playbooks all that they name.
func (k *keeper) config() []byte {
	w := k.world
	var lists, approvers []string
	for _, l := range w.clickup.Lists() {
		lists = append(lists, l.ID)
	}
	people := w.everyone()
	for _, p := range people {
		if p.approves {
			approvers = append(approvers, p.clickup.Email)
		}
	}
	chats := object{}
	for _, c := range w.allChats() {
		if c.owner == "" {
			chats[c.name] = c.ID
		} else {
			chats["with-"+notInName.ReplaceAllString(strings.ToLower(c.owner), "-")] = c.ID // so that commands are heard there too
		}
	}
	roles := object{}
	for _, role := range run.ApproverRoles() {
		roles[role] = approvers
	}
	members := func(group string) any {
		if own, ok := k.set.Groups[group]; ok {
			return own
		}
		return approvers
	}
	each := func(kind string, value func(name string) any) object {
		section := object{}
		for _, name := range k.needs[kind] {
			section[name] = value(name)
		}
		return section
	}
	teams := object{
		"url": w.graph.URL, "loginUrl": w.graph.URL, "tenant": teamssim.Tenant, "clientId": teamssim.ClientID,
		"tokenFile": filepath.Join(k.root, tokenFile), "poll": "1s", "chats": chats, "alerts": mainChat,
	}
	if len(k.needs[needPeer]) > 0 {
		teams["bus"] = object{"chat": busChat, "name": "docket", "host": people[0].clickup.Email}
	}
	server := object{
		"url":      w.toolbox.URL,
		"tools":    each(needTool, func(string) any { return "read" }),
		"profiles": each(needProfile, func(string) any { return []string{anyTool} }),
	}
	// This type takes every limit, so the playbook loads, and runs as far as the agent.
	agent := object{
		"type": run.ClaudeCode, "url": w.fence.URL, "clearance": run.Restricted,
		"command": []string{"sh", "-c", "echo " + noAgent + " >&2; exit 1"},
	}
	c := object{
		"clickup": object{
			"url": w.api.URL, "token": w.robot.clickup.Token, "workspace": w.clickup.Workspace(), "lists": lists,
			// The simulator is never behind, so there is no need to wait as for ClickUp.
			"poll": "200ms", "settle": "500ms", "state": k.sentinels(),
		},
		"teams":       teams,
		"openagentix": object{"list": lists[0], "roles": roles},
		"key":         w.signingKey,
		"playbooks":   k.set.folder,
		"timezone":    localZone(),
		"drain":       "10s",
		"groups":      each(needGroup, members),
		"providers":   each(needProvider, func(string) any { return object{"type": run.Simulated, "matchWords": !k.set.own} }),
		"servers":     each(needServer, func(string) any { return server }),
		"agents":      each(needAgent, func(string) any { return agent }),
		"secrets":     each(needSecret, func(name string) any { return "made-up-" + name }),
	}
	if k.own != nil {
		k.borrow(c)
		c["servers"].(object)["own-config"] = hidingServer(k.own)
	}
	data, _ := json.MarshalIndent(c, "", "  ") // plain values and maps of them always encode
	return []byte(escapes.Replace(string(data)))
}

// sentinels returns the value of clickup.state.
func (k *keeper) sentinels() config.State {
	return cmp.Or(k.state, cmp.Or(k.own, new(config.Default())).ClickUp.State)
}

// reference returns what the daemon is to read as ${name}.
func reference(name string) string { return "\x00{" + name + "}" }

var (
	// escapes keeps the daemon from taking any text for a reference, but those of [reference].
	escapes = strings.NewReplacer("${", "$${", `\u0000{`, "${")

	notInName = lazy.Regexp(`[^\pL\pN]`)
)

// localZone names this machine's time zone, so that cards and the page agree.
func localZone() string {
	link, _ := os.Readlink("/etc/localtime") // it need not be one
	_, name, _ := strings.Cut(link, "zoneinfo/")
	name = cmp.Or(os.Getenv("TZ"), strings.Replace(name, "Etc/UTC", "UTC", 1))
	if _, err := schedule.Zone(name); err != nil || name == "" {
		return "UTC"
	}
	return name
}
