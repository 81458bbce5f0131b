package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"docket/playbooks/host"
	"docket/playbooks/host/memory"
	"docket/playbooks/run"
	"docket/playbooks/strict"
	"docket/statebus/command"
)

// keyboard is the lines of a session's input.
type keyboard struct {
	in    io.Reader
	live  bool // a person is typing them
	ended bool
	read  chan string
}

func newKeyboard(in io.Reader) *keyboard { return &keyboard{in: in, live: Is(in)} }

// lines returns the channel for the next line, or nil if none is to be read now.
// A run that needs none leaves the input unread, for the script that called docket.
func (k *keyboard) lines(needed bool) <-chan string {
	if k.ended || !needed && !k.live {
		return nil
	}
	if k.read == nil {
		k.read = make(chan string)
		go func() { // a read cannot be interrupted, so this ends with the process
			defer close(k.read)
			scanner := bufio.NewScanner(k.in)
			for scanner.Buffer(nil, run.MaxOutput); scanner.Scan(); {
				k.read <- scanner.Text()
			}
		}()
	}
	return k.read
}

// ownWords can be typed only in a session, where they stand in for the world.
var ownWords = host.Answer{
	{Text: "In this terminal:"},
	{Item: true, Code: "!ticket [id=…] key=value…", Text: "changes a ticket: status, closed, tags, title or a field"},
	{Item: true, Code: "!reply <text>", Text: "replies as the agent that the run waits for"},
}

// hear acts on one line of input, and shows it if the terminal has not.
func (p *play) hear(ctx context.Context, line string, echo bool) error {
	if strings.TrimSpace(line) == "" {
		return nil
	} else if echo {
		p.view.print(Bold, "> ", line)
	}
	c, _ := command.ParseText(line, []string{"!", "/", ""})
	q := new(p.host.Run()).Question()
	answers := q != nil && q.For == run.ForAnswer && c.Prefix == ""
	if answers && c.Word != "answer" {
		c, _ = command.ParseText("!answer "+line, []string{"!"})
	}
	c.Prefix = "!"
	var err error
	if answers && q.Plain {
		err = p.host.Say(ctx, "", line)
	} else {
		err = p.obey(ctx, c)
	}
	if refusal, ok := errors.AsType[run.Refusal](err); ok {
		p.view.print(Cyan, "", string(refusal))
		return nil
	}
	return err
}

func (p *play) obey(ctx context.Context, c run.Command) error {
	switch c.Word {
	case "":
		return run.Refusal("That is no control word. Type !help to see them.")
	case "reply":
		return p.host.Reply(ctx, c.Text(), false)
	case "ticket":
		change, err := changeOf(c)
		if err != nil {
			return err
		}
		return p.host.Change(ctx, change)
	case "help":
		defer p.show(ownWords)
	}
	return p.host.Steer(ctx, "", c)
}

// show prints an answer. A terminal has room for a run's whole card.
func (p *play) show(answer host.Answer) {
	for _, line := range answer {
		switch {
		case line.Card != nil:
			p.view.card(*line.Card)
		case line.Code != "":
			p.view.print(Cyan, "", fmt.Sprintf("%-27s %s", line.Code, line.Text))
		case line.Block != "":
			p.view.print(Faint, "    ", line.Block)
		default:
			p.view.print(Cyan, "", line.Text+line.Link.URL)
		}
	}
}

// changeOf reads the arguments of !ticket. A key that tickets do not have names
// a custom field, and a value is read as YAML would be.
func changeOf(c run.Command) (change memory.Ticket, _ error) {
	const usage = run.Refusal(`Say what changes, as in !ticket status="in review", !ticket Service=api or !ticket id=t2 closed=true.`)
	if c.Fault != "" || len(c.Args) == 0 || slices.ContainsFunc(c.Args, func(a run.Arg) bool { return a.Key == "" }) {
		return change, usage
	}
	change.Fields = map[string]any{}
	var d strict.Decoder
	for _, arg := range c.Args {
		value, _ := strict.Parse("", []byte(arg.Value))
		if arg.Flag {
			value = &strict.Node{Kind: strict.Bool, Text: "true"}
		} else if value == nil || value.Kind == strict.Map || value.Kind == strict.String {
			value = &strict.Node{Kind: strict.String, Text: arg.Value}
		}
		if slices.Contains(strict.Keys[memory.Ticket](), arg.Key) {
			d.Decode(&strict.Node{Kind: strict.Map, Pairs: []strict.Pair{{Key: &strict.Node{Text: arg.Key}, Value: value}}}, &change)
		} else {
			change.Fields[arg.Key] = value.Value()
		}
	}
	if d.Faults.Failed() {
		return change, run.Refusal("The ticket is unchanged: " + d.Faults[0].Message + ".")
	}
	return change, nil
}
