package mcpserver

import (
	"context"
	"errors"
	"strings"
	"testing/fstest"

	"docket/daemon/outside"
	"docket/internal/text"
	"docket/playbooks"
)

// marked is a result that is all from ClickUp.
type marked[T any] struct {
	Notice string `json:"notice"`
	Data   T      `json:"data"`
}

type playbookList struct {
	Verified bool               `json:"verified"`
	Notice   string             `json:"notice"`
	Data     []outside.Playbook `json:"data"`
}

func listPlaybooks(ctx context.Context, c *outside.Client, _ struct{}) (playbookList, error) {
	all, verified, err := c.Playbooks(ctx)
	return playbookList{verified, notice, all}, err
}

type statusesArgs struct {
	Of string `json:"list_or_ticket" jsonschema:"The id or URL of a list or a ticket."`
}

func statuses(ctx context.Context, c *outside.Client, in statusesArgs) (marked[outside.Board], error) {
	board, err := c.Statuses(ctx, in.Of)
	return marked[outside.Board]{notice, board}, err
}

type ticketArgs struct {
	Ticket string `json:"ticket" jsonschema:"The ticket's id or URL."`
}

type keyArgs struct {
	ticketArgs
	Key string `json:"key" jsonschema:"One word, such as rollout.wave."`
}

type valueArgs struct {
	keyArgs
	Value string `json:"value" jsonschema:"Text, or JSON as text."`
}

type value struct {
	Key   string `json:"key"`
	Found bool   `json:"found"`
	Value string `json:"value"`
	By    string `json:"by,omitempty"`
}

func getState(ctx context.Context, c *outside.Client, in keyArgs) (marked[value], error) {
	v, err := c.Get(ctx, in.Ticket, in.Key)
	if errors.Is(err, outside.ErrNoValue) {
		return marked[value]{notice, value{Key: in.Key}}, nil
	}
	return marked[value]{notice, value{v.Key, true, v.Text, v.By}}, err
}

type valueList struct {
	Values   []value  `json:"values"`
	Problems []string `json:"problems,omitempty"`
}

func listState(ctx context.Context, c *outside.Client, in ticketArgs) (marked[valueList], error) {
	const shown = 100 // characters of each value
	values, problems, err := c.List(ctx, in.Ticket)
	list := valueList{[]value{}, problems}
	for _, v := range values {
		list.Values = append(list.Values, value{v.Key, true, text.Head(v.Text, shown), v.By})
	}
	return marked[valueList]{notice, list}, err
}

type receipt struct {
	Comment string `json:"comment" jsonschema:"The id of the comment that holds the value."`
}

func setState(ctx context.Context, c *outside.Client, in valueArgs) (receipt, error) {
	v, err := c.Set(ctx, in.Ticket, in.Key, in.Value)
	return receipt{v.Comment}, err
}

type validateArgs struct {
	Source string            `json:"source" jsonschema:"The whole playbook: YAML, or Markdown with front matter."`
	Files  map[string]string `json:"files,omitempty" jsonschema:"The text of other files that it names or uses, by their paths beside it."`
}

type findings struct {
	Valid  bool    `json:"valid"`
	Faults []fault `json:"faults"`
}

type fault struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Col     int    `json:"col,omitempty"`
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
	Name    string `json:"name,omitempty"` // by which acceptWarnings takes it
}

// validate reads nothing of this machine, so it shows a model no file that its client would not.
func validate(_ context.Context, _ *outside.Client, in validateArgs) (findings, error) {
	const most = 30
	name, files := "playbook.yaml", fstest.MapFS{}
	if rest, ok := strings.CutPrefix(in.Source, "---"); ok && strings.Contains(rest, "\n---") {
		name = "playbook.md"
	}
	for path, content := range in.Files {
		files[path] = &fstest.MapFile{Data: []byte(content), Mode: 0o755}
	}
	files[name] = &fstest.MapFile{Data: []byte(in.Source)}
	_, faults := playbooks.Collection{FS: files}.Parse(files, name, "", nil)
	out := findings{Valid: !faults.Failed(), Faults: []fault{}}
	for _, f := range faults.Sorted()[:min(len(faults.Sorted()), most)] {
		out.Faults = append(out.Faults, fault{f.File, f.Line, f.Col, f.Message, f.Warning, string(f.Name)})
	}
	return out, nil
}
