package outside

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/internal/retry"
)

// Board is a list with its statuses, in the order of its columns.
type Board struct {
	List     string   `json:"list"`
	Name     string   `json:"name"`
	Statuses []Status `json:"statuses"`
}

// Status is one column.
type Status struct {
	Name    string `json:"name"`
	Type    string `json:"type"`              // open, unstarted, custom, done or closed
	Closes  bool   `json:"closes"`            // it is the one that closes a ticket
	Current bool   `json:"current,omitempty"` // the ticket that was asked about has it
}

// Statuses returns the board of a list or a ticket, given by its id or URL.
func (c *Client) Statuses(ctx context.Context, name string) (_ Board, err error) {
	defer explain(&err, "list or ticket "+name)
	s, name := c.session(0), strings.TrimSpace(name)
	read := func(id string) (clickup.List, error) {
		return get(ctx, s, func(ctx context.Context) (clickup.List, error) { return s.api.List(ctx, id) })
	}
	if name != "" && strings.Trim(name, "0123456789") == "" { // as a ticket's id may be too
		if list, err := read(name); !errors.Is(err, clickup.ErrNotFound) {
			return boardOf(list, clickup.Status{}), err
		}
	}
	var task clickup.Task
	if _, notTicket := clickup.TaskID(name); notTicket == nil {
		t, err := s.find(ctx, name)
		if err != nil {
			return Board{}, err
		}
		task = t.task
	} else {
		place, err := get(ctx, s, func(ctx context.Context) (clickup.Place, error) { return s.api.Locate(ctx, name) })
		if err != nil {
			return Board{}, err
		} else if place.Level != clickup.LevelList {
			return Board{}, fmt.Errorf("that is the address of a %s; open one of its lists, and give that", place.Level)
		}
		task.List.ID = place.ID
	}
	list, err := read(task.List.ID)
	return boardOf(list, task.Status), err
}

func boardOf(list clickup.List, current clickup.Status) Board {
	b := Board{List: list.ID, Name: list.Name, Statuses: []Status{}}
	for _, s := range list.Statuses {
		here := clickup.Fold(s.Name) == clickup.Fold(current.Name)
		b.Statuses = append(b.Statuses, Status{s.Name, string(s.Type), s.Type == clickup.StatusClosed, here})
	}
	return b
}

// Playbook is one that a docket offers.
type Playbook struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	Usage       string `json:"usage,omitempty"` // its arguments, as in "<service: api|web> [note=…]"
}

// Playbooks returns what the workspace's dockets offer, as their home tickets say, and
// whether that is verified.
func (c *Client) Playbooks(ctx context.Context) (_ []Playbook, verified bool, err error) {
	defer explain(&err, "home ticket")
	s := c.session(0)
	if err := s.enter(ctx); err != nil {
		return nil, false, err
	}
	o := home.Options{Client: s.api, Bus: s.bus, Log: zap.NewNop(), Ticket: c.opt.Config.ClickUp.Home}
	offered, err := home.Offered(retry.Foreground(ctx), o)
	all := []Playbook{}
	for _, p := range offered {
		all = append(all, Playbook{p.Name, p.Version, p.Description, p.Usage})
	}
	return all, s.verifies(), err
}
