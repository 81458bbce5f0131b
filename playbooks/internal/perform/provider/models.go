package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"docket/playbooks/run"
)

// Models returns the names of the models that a provider offers. It costs nothing,
// and is tried once. Some, such as a deployment on Azure, keep no list. It is an
// error if the server lists its models only in the API of another type.
func (c *Client) Models(ctx context.Context, p run.Provider) ([]string, error) {
	list, err := c.list(ctx, p)
	no, _ := errors.AsType[*setback](err)
	switch other := p; {
	case no == nil:
	case p.Type == run.Ollama && no.status == http.StatusNotFound:
		other.Type = run.OpenAI
		if _, err := c.list(ctx, other); err == nil {
			return nil, errors.New("it speaks OpenAI's API, and not Ollama's; give it type: openai")
		}
		return nil, nil
	case no.status == http.StatusNotFound:
		return nil, nil
	case p.Type == run.OpenAI && (no.status == http.StatusBadRequest || no.status == http.StatusUnauthorized):
		other.Type = run.Anthropic
		if list, err := c.list(ctx, other); err == nil && len(list) > 0 && list[0].Type == "model" {
			return nil, errors.New("it speaks Anthropic's API, and not OpenAI's; give it type: anthropic")
		}
	}
	var names []string
	for _, m := range list {
		if name := cmp.Or(m.ID, m.Name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, err
}

func (c *Client) list(ctx context.Context, p run.Provider) (list modelList, _ error) {
	x := exchange{provider: p, endpoint: "models"}
	switch p.Type {
	case run.Ollama:
		x.endpoint = "tags"
	case run.Anthropic:
		x.endpoint += "?limit=1000"
	}
	err := c.try(ctx, x, &list)
	return list, err
}

type (
	model     struct{ ID, Name, Type string }
	modelList []model
)

// UnmarshalJSON takes the list under either key, or bare.
func (l *modelList) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]model)(l))
	}
	var wire struct{ Data, Models []model }
	err := json.Unmarshal(data, &wire)
	*l = slices.Concat(wire.Data, wire.Models)
	return err
}

func (*modelList) present() bool { return true }
