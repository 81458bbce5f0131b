package daemon_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"docket/clickup/clickupsim"
	"docket/daemon"
	"docket/daemon/config"
)

func TestCommandsGiveUpOnAHomeTicketThatAlwaysFails(t *testing.T) {
	for name, command := range map[string]func(context.Context, daemon.Options) error{
		"inspect": func(ctx context.Context, o daemon.Options) error {
			_, err := daemon.Inspect(ctx, o, "")
			return err
		},
		"show": func(ctx context.Context, o daemon.Options) error {
			_, err := daemon.Published(ctx, o, "release", "1.0.0")
			return err
		},
		"init": func(ctx context.Context, o daemon.Options) error {
			o.Config.ClickUp.Home = ""
			_, err := daemon.NewHome(ctx, o)
			return err
		},
		"reset": func(ctx context.Context, o daemon.Options) error {
			_, _, err := daemon.ResetHome(ctx, o)
			return err
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			sim, cfg := clickupsim.New(clickupsim.Options{}), config.Default()
			bot, list := sim.AddUser(clickupsim.User{Name: "docket", Token: "pk_docket"}), sim.AddList(clickupsim.List{})
			home := bot.Create(clickupsim.Task{List: list, Name: "docket", Tags: []string{"docket-home"}})
			sim.SetFaults(clickupsim.Faults{Choose: func(r clickupsim.Request) clickupsim.Fault {
				if r.Task == home {
					return clickupsim.ServerError
				}
				return ""
			}})
			c := &cfg.ClickUp
			cfg.Key, c.URL, c.Token = strings.Repeat("k", 32), clickupsim.URL, bot.Token
			c.Workspace, c.Lists, c.Home = sim.Workspace(), []string{list}, home

			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
			defer cancel()
			conn := sim.Connect(clickupsim.Link{})
			err := command(ctx, daemon.Options{Config: &cfg, Log: zap.NewNop(), Transport: conn})
			if ctx.Err() != nil || err == nil || !strings.Contains(err.Error(), "ClickUp answered 5") {
				t.Errorf("%s: got %v, and its context says %v", name, err, ctx.Err())
			}
		})
	}
}
