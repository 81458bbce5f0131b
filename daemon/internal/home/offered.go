package home

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/sorting"
	"docket/statebus"
)

// About is what is said of a published playbook in the clear, for readers without the key.
type About struct {
	Description string `json:"description,omitempty"`
	Usage       string `json:"usage,omitempty"` // the arguments that !run takes for it
}

// Offer notes which playbooks are on offer, and so which published ones are not.
func (h *Home) Offer(offered func(name string) bool) {
	var names []string
	for _, p := range latest(h.publications()) {
		if !offered(p.Name) {
			names = append(names, p.Name)
		}
	}
	if !slices.Equal(names, h.Settings().Withdrawn) {
		h.Set(func(s *Settings) { s.Withdrawn = names })
	}
}

// latest returns the version of each playbook that was last offered, in the order of their names.
func latest(publications []publication) []Published {
	var all []Published
	for _, p := range publications {
		all = append(all, p.Published)
	}
	sorting.Sort(all, func(a, b Published) int { return cmp.Or(cmp.Compare(a.Name, b.Name), b.Offered.Compare(a.Offered)) })
	return slices.CompactFunc(all, func(a, b Published) bool { return a.Name == b.Name })
}

// Offered returns the playbooks of the configured home, or else of all in the workspace.
func Offered(ctx context.Context, o Options) (offered []Published, err error) {
	homes := clickup.Page{Tasks: []clickup.Task{{ID: o.Ticket}}}
	if o.Ticket == "" {
		homes, err = retry.Get(ctx, retry.Background, clickup.Transient, func() (clickup.Page, error) {
			return o.Client.Tasks(ctx, clickup.Query{Tags: []string{Tag}})
		})
	}
	if err != nil || len(homes.Tasks) == 0 {
		return nil, cmp.Or(err, errors.New("this token sees no ticket with the tag "+Tag+", which has the list of playbooks; "+
			"share docket's home ticket with its account"))
	}
	for _, task := range homes.Tasks {
		page, err := retry.Get(ctx, retry.Background, clickup.Transient, func() (statebus.Page, error) {
			return o.Bus.Read(ctx, task.ID, time.Time{})
		})
		if err != nil {
			return nil, err
		}
		h := load(o, task, page.Entries, 0)
		offered = append(offered, slices.DeleteFunc(latest(h.published), func(p Published) bool {
			return slices.Contains(h.Settings().Withdrawn, p.Name)
		})...)
	}
	return offered, nil
}
