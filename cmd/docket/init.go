package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"docket/clickup"
	"docket/cmd/docket/internal/setup"
	"docket/daemon"
	"docket/daemon/config"
	"docket/internal/text"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Connect docket to a ClickUp workspace",
		Long: `Ask for a ClickUp token and the lists to watch, create the home ticket, and write
docket.yaml, a .env with the token and a fresh key, and a first playbook. It never
overwrites a file. Flags replace every question.

After the home ticket or the key was lost, --reset-home creates a new home ticket
and lists the open runs that are abandoned. Nothing from before it fires or resumes.`,
		Example: "  docket init\n  docket init --list https://app.clickup.com/9001/v/li/901 --token - <token.txt",
		Args:    cobra.NoArgs,
	}
	var answers setup.Answers
	flags := cmd.Flags()
	flags.StringVar(&answers.Token, "token", "", "the API `token`, or - to read it from standard input (default $CLICKUP_TOKEN)")
	flags.StringVar(&answers.Workspace, "workspace", "", "the workspace's `name`, id or address, if the token sees several")
	flags.StringArrayVar(&answers.Places, "list", nil, "the `name`, id or address of a list, folder or space to watch; may be repeated")
	flags.StringVar(&answers.URL, "url", "", "the `address` of the API (default "+clickup.DefaultURL+")")
	reset := flags.Bool("reset-home", false, "create a new home ticket and abandon the open runs")
	asJSON := jsonFlag(cmd)
	cmd.RunE = interruptible(func(cmd *cobra.Command, _ []string) error {
		answered := slices.ContainsFunc([]string{"token", "workspace", "list", "url"}, flags.Changed)
		if _, err := os.Stat(configPath(cmd)); err == nil && *reset && !answered {
			return resetHome(cmd, *asJSON)
		}
		return setUpFolder(cmd, answers, *reset, *asJSON)
	})
	return cmd
}

// initReport is what init prints as JSON.
type initReport struct {
	Home      string    `json:"home"`
	Abandoned []runJSON `json:"abandoned"`
	Files     []string  `json:"files,omitempty"`
}

func setUpFolder(cmd *cobra.Command, answers setup.Answers, reset, asJSON bool) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	guide := &setup.Guide{Answers: answers, In: cmd.InOrStdin(), Out: cmd.ErrOrStderr()}
	plan, err := guide.Plan(ctx, configPath(cmd))
	if err != nil {
		return err
	}
	var home string
	var abandoned []daemon.RunReport
	slow := time.AfterFunc(5*time.Second, func() {
		cmd.PrintErrln("Looking through these lists for an earlier install. On the smallest plan, 10,000 tickets take a minute or two.")
	})
	if o := (daemon.Options{Config: &plan.Config, Log: zap.NewNop()}); reset {
		home, abandoned, err = daemon.ResetHome(ctx, o)
	} else {
		home, err = daemon.NewHome(ctx, o)
	}
	if slow.Stop(); err != nil {
		return err
	}
	plan.Config.ClickUp.Home = home
	// Text always works, so a probe that fails is no reason to stop.
	if survives, _ := daemon.LinksSurvive(ctx, daemon.Options{Config: &plan.Config, Log: zap.NewNop()}); survives {
		plan.Config.ClickUp.State = config.StateLink
	}
	files, err := plan.Write()
	if err != nil {
		return err
	}
	if !plan.Ignored() {
		cmd.PrintErrln("Add .env to your .gitignore: it holds the token and the key.")
	}
	backUp := "Back up the DOCKET_KEY in " + plan.Dotenv() + " now, in a password manager. Without it, no run can resume."
	if asJSON {
		cmd.PrintErrln(backUp)
		return printJSON(out, initReport{home, runsJSON(abandoned), files})
	}
	if reset {
		err = printReset(out, home, abandoned)
	} else {
		fmt.Fprintf(out, "docket keeps its own state on the ticket “docket” (%s). Please leave it there.\n", home)
	}
	flag := ""
	if cmd.Flag("config").Changed {
		flag = " --config " + configPath(cmd)
	}
	fmt.Fprintf(out, `Wrote %s.
%s

Next:
  1. docket doctor%s --probe
  2. docket serve%[3]s
  3. Once it logs "serving", comment !hello on a ticket in %s.
`, strings.Join(files, ", "), backUp, flag, plan.Watched())
	return err
}

func resetHome(cmd *cobra.Command, asJSON bool) error {
	o, err := daemonOptions(cmd)
	if err != nil {
		return err
	}
	old := o.Config.ClickUp.Home
	home, abandoned, err := daemon.ResetHome(cmd.Context(), o)
	if err != nil {
		return err
	}
	if out := cmd.OutOrStdout(); asJSON {
		err = printJSON(out, initReport{Home: home, Abandoned: runsJSON(abandoned)})
	} else {
		err = printReset(out, home, abandoned)
	}
	if old == "" || old == home {
		return err
	}
	if cause := setup.ReplaceHome(o.Config.Path, old, home); cause != nil {
		return fmt.Errorf("set clickup.home to %s yourself before the next start, because %w", home, cause)
	}
	cmd.PrintErrf("Changed clickup.home in %s.\n", o.Config.Path)
	return err
}

func printReset(w io.Writer, home string, abandoned []daemon.RunReport) error {
	fmt.Fprintf(w, "The new home ticket is %s. The reset abandoned %s.\n", home, text.Count(len(abandoned), "open run"))
	return printRuns(w, abandoned)
}
