package simtest

import (
	"time"

	"docket/clickup/clickupsim"
	"docket/daemon/config"
	"docket/daemon/internal/simtest/check"
	"docket/daemon/outside"
)

// Outsider returns a script that has a person's token and no key. The agent's name may be empty.
func (w *World) Outsider(who clickupsim.Person, agent string) *outside.Client {
	cfg := config.Default()
	cfg.ClickUp.URL, cfg.ClickUp.Token = clickupsim.URL, who.Token
	conn := w.Sim.Connect(clickupsim.Link{Label: check.Outsider, Latency: 40 * time.Millisecond})
	return outside.New(outside.Options{Config: &cfg, Agent: agent, Transport: conn})
}
