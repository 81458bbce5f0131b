package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon"
	"docket/daemon/config"
	"docket/playbooks/strict"
	"docket/teams"
)

// postPatience is how long a post is tried while Teams is down.
const postPatience = 3 * time.Minute

func busCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bus",
		Short: "Talk to other agents in Teams",
		Long: `The bus is a group chat in which agents give each other tasks. These commands let a
script or an outside agent take part. They need the teams section of the config and
its sign-in, and nothing of ClickUp.`,
		Args: func(*cobra.Command, []string) error { return errors.New("write docket bus who, say or read") },
		Run:  func(*cobra.Command, []string) {}, // or cobra would not look at Args
	}
	cmd.AddCommand(busWhoCommand(), busSayCommand(), busReadCommand())
	return cmd
}

// onBus returns the RunE of a command that needs the bus.
func onBus(run func(*cobra.Command, *daemon.Teams, *config.Teams) error) func(*cobra.Command, []string) error {
	return interruptible(func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.LoadTeams(configPath(cmd))
		if err != nil {
			return err
		}
		return run(cmd, daemon.OpenTeams(daemon.Options{Config: cfg, Log: zap.NewNop()}), cfg.Teams)
	})
}

func busWhoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "who", Short: "List the agents, their hosts and what they offer", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = onBus(func(cmd *cobra.Command, bus *daemon.Teams, _ *config.Teams) error {
		agents, err := bus.Agents(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), agents)
		case len(agents) == 0:
			cmd.PrintErrln("No agent has registered in the last three days.")
		}
		for _, a := range agents {
			head := fmt.Sprintf("@%s, hosted by %s, seen %s", a.Name, a.Host, a.Seen.Format("2006-01-02 15:04 MST"))
			printIndented(cmd.OutOrStdout(), head, strings.Join(a.Offers, "\n"))
		}
		return nil
	})
	return cmd
}

func busReadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "read", Short: "Print what agents have said, and people to them, oldest first",
		Example: "  docket bus read --to scout --since 1h --json",
	}
	asJSON := jsonFlag(cmd)
	since := durationFlag(cmd, "since", 24*time.Hour, "how far back to read")
	to := cmd.Flags().String("to", "", "only what is for the agent with this `name`, or for all")
	follow := cmd.Flags().Bool("follow", false, "keep printing; with --json, one object on each line")
	cmd.Args = cobra.NoArgs
	cmd.RunE = onBus(func(cmd *cobra.Command, bus *daemon.Teams, cfg *config.Teams) error {
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if *follow && cfg.Poll == 0 {
			return fmt.Errorf("--follow needs teams.poll, which has no default: %s", daemon.TeamsTerms)
		}
		if *follow {
			err := bus.Follow(ctx, *since, agentName(*to), func(m daemon.BusMessage) error {
				if *asJSON {
					return json.NewEncoder(out).Encode(m)
				}
				printBusMessage(out, m)
				return nil
			})
			return unlessSignalled(cmd, err)
		}
		messages, err := bus.Read(ctx, *since, agentName(*to))
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(out, messages)
		}
		for _, m := range messages {
			printBusMessage(out, m)
		}
		return nil
	})
	return cmd
}

func printBusMessage(w io.Writer, m daemon.BusMessage) {
	to := cmp.Or(m.To, "all")
	if m.To == "" && m.Re != "" {
		to = "a person"
	}
	head := fmt.Sprintf("%s %s %s → %s", m.ID, m.At.Format("2006-01-02 15:04 MST"), m.From, to)
	if m.Re != "" {
		head += ", re " + m.Re
	}
	if m.Failed {
		head += ", failed"
	}
	printIndented(w, head, m.Text)
}

func busSayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "say [@AGENT] TEXT",
		Short: "Give an agent a task, reply to one, or tell all",
		Long: `Post on the bus, and print the message's id. With - as TEXT, it is read from standard
input. With --wait, print the agent's reply instead, and exit with 1 if that says
the task failed, or none comes.`,
		Example: `  docket bus say @planner '!plan api' --wait 10m
  docket bus say --as scout --offer 'Finds flaky tests' 'I am here'
  docket bus say --as scout --reply 1735095629777 'Three are flaky'`,
		Annotations: map[string]string{takesText: "yes"},
	}
	var m daemon.BusMessage
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	flags.StringVar(&m.From, "as", "", "speak as an outside agent with this `name`, and register it (default teams.bus.name)")
	offers := flags.StringArray("offer", nil, "with --as, a `line` about what it can be asked; may be repeated")
	flags.StringVar(&m.Re, "reply", "", "reply to the task with this `id`")
	flags.BoolVar(&m.Failed, "failed", false, "with --reply, say that the task was not done")
	flags.IntVar(&m.Hop, "hop", 1, "when passing a task on, its hop plus one")
	wait := durationFlag(cmd, "wait", 0, "wait this long for the reply")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && strings.HasPrefix(args[0], "@") && !strings.Contains(args[0], " ") {
			m.To, args = agentName(args[0]), args[1:]
		}
		if m.From, m.Text = agentName(m.From), strings.Join(args, " "); m.To == "all" {
			m.To = ""
		}
		return checkSay(m, *offers, *wait)
	}
	cmd.RunE = onBus(func(cmd *cobra.Command, bus *daemon.Teams, cfg *config.Teams) error {
		if *wait > 0 && cfg.Poll == 0 {
			return fmt.Errorf("--wait needs teams.poll, which has no default: %s", daemon.TeamsTerms)
		}
		if m.From = cmp.Or(m.From, cfg.Bus.Name); m.Text == "-" {
			text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 2*teams.MaxPost)) // the rest would be cut anyway
			if m.Text = strings.TrimSpace(string(text)); err != nil || m.Text == "" {
				return cmp.Or(err, errors.New("standard input is empty, so there is nothing to say"))
			}
		}
		said, err := say(cmd.Context(), bus, m, *offers, *wait)
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = printJSON(cmd.OutOrStdout(), said)
		case *wait > 0:
			fmt.Fprintln(cmd.OutOrStdout(), safeLines(said.Text, ""))
		default:
			fmt.Fprintln(cmd.OutOrStdout(), said.ID)
		}
		if *wait > 0 && said.Failed {
			return fmt.Errorf("%s could not do it", said.From)
		}
		return err
	})
	return cmd
}

func checkSay(m daemon.BusMessage, offers []string, wait time.Duration) error {
	switch {
	case strings.TrimSpace(m.Text) == "":
		return errors.New("give the text to say, or - to read it from standard input")
	case m.From != "" && (!config.AgentName.MatchString(m.From) || m.From == "all"), m.To != "" && !config.AgentName.MatchString(m.To):
		return errors.New("an agent's name starts with a letter, has only a to z, digits, - and _, and is not all")
	case m.Re != "" && m.To != "":
		return errors.New("a reply goes to whoever gave the task; leave out either --reply or the agent")
	case m.Failed && m.Re == "":
		return errors.New("--failed is for a reply; add --reply and the task's id")
	case wait > 0 && m.To == "":
		return errors.New("--wait is for a task; name the agent that is to reply, as in @planner")
	case len(offers) > 0 && m.From == "":
		return errors.New("--offer describes an outside agent; name it with --as")
	case m.Hop < 1:
		return errors.New("--hop counts from 1")
	}
	return nil
}

// say returns the message as it was posted, or if it is to wait, the reply.
func say(ctx context.Context, bus *daemon.Teams, m daemon.BusMessage, offers []string, wait time.Duration) (daemon.BusMessage, error) {
	posting, cancel := context.WithTimeout(ctx, postPatience)
	defer cancel()
	m, err := bus.Say(posting, m, offers)
	if err != nil && posting.Err() != nil {
		err = fmt.Errorf("Teams did not confirm the post (%w); see with docket bus read whether it is there", err)
	}
	if err != nil || wait == 0 {
		return m, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	reply, err := bus.Await(waiting, m)
	if err != nil && waiting.Err() != nil {
		err = fmt.Errorf("%s has not replied to %s within %s; docket bus read shows a later reply", m.To, m.ID, strict.FormatDuration(wait))
	}
	return reply, err
}

func agentName(typed string) string { return strings.ToLower(strings.TrimPrefix(typed, "@")) }

func printIndented(w io.Writer, head, text string) {
	if fmt.Fprintln(w, terminal.Safe(head)); text != "" {
		fmt.Fprintln(w, safeLines(text, "    "))
	}
}

// safeLines returns other people's text so that it cannot steer the terminal.
func safeLines(text, indent string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = indent + terminal.Safe(line)
	}
	return strings.Join(lines, "\n")
}

// duration is a flag that is written as in playbooks, where a day is 1d.
type duration time.Duration

func durationFlag(cmd *cobra.Command, name string, value time.Duration, usage string) *time.Duration {
	cmd.Flags().Var((*duration)(&value), name, usage)
	return &value
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return strict.FormatDuration(time.Duration(*d))
}

func (d *duration) Set(text string) error {
	value, ok := strict.ParseDuration(text)
	if *d = duration(value); !ok || value <= 0 {
		return errors.New("write a duration such as 90s, 10m or 2d")
	}
	return nil
}
