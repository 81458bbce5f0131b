// Package catalog knows the playbooks: those in the folder, from which new runs
// start, and the published versions that open runs are pinned to.
//
// A playbook goes through four stages before it is offered. It is read and
// checked against the lists. Its test cases are played in the background, and the config
// says whether they must pass. It is published on the home ticket, after which its
// version cannot change. And its triggers are armed: each takes the marks of the
// tickets that already match it, so that it fires for none of them. A file that
// fails at any stage leaves its last good version in place.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"docket/clickup"
	"docket/daemon/internal/home"
	"docket/daemon/internal/watch"
	"docket/internal/sorting"
	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/host"
	"docket/playbooks/run"
	"docket/playbooks/schedule"
)

// Set is the playbooks on offer at one time. It never changes.
type Set struct {
	Playbooks []*playbooks.Playbook
	Triggers  []Trigger
	Refused   int                   // how many files offer nothing, because of their faults
	Coming    []*playbooks.Playbook // those that wait for their cases, with nothing in their place
}

// Trigger is an armed trigger of a playbook.
type Trigger struct {
	watch.Lens
	Playbook *playbooks.Playbook
	Schedule schedule.Schedule // of a cron trigger

	// Unpublished says that the playbook waits for its cases, or for room in ClickUp's storage.
	// What the trigger sees waits too, and starts a run only if the playbook is then published.
	Unpublished bool
}

// Name returns the name of the trigger's playbook.
func (t Trigger) Name() string { return t.Playbook.Ref().Name }

// Offer returns the trigger as a host takes it.
func (t Trigger) Offer() host.Offer { return host.Offer{Playbook: t.Playbook, Trigger: t.Trigger} }

// On returns the triggers of the given types that apply to a ticket.
func (s *Set) On(t clickup.Task, types ...run.EventType) []Trigger {
	var on []Trigger
	for _, tr := range s.Triggers {
		if slices.Contains(types, tr.Trigger.Type) && len(tr.Lists(t)) > 0 {
			on = append(on, tr)
		}
	}
	return on
}

// Named returns the playbook with that name.
func (s *Set) Named(name string) (*playbooks.Playbook, bool) {
	i := slices.IndexFunc(s.Playbooks, func(p *playbooks.Playbook) bool { return clickup.Fold(p.Ref().Name) == clickup.Fold(name) })
	if i < 0 {
		return nil, false
	}
	return s.Playbooks[i], true
}

// Catalog is the playbooks during one term. Only one goroutine may load them.
type Catalog struct {
	folder Folder
	home   *home.Home
	client *clickup.Client
	log    *zap.Logger

	current atomic.Pointer[Set]
	byFile  map[string]*playbooks.Playbook // the last good version of each
	stamp   string
	awaited []*trial     // those that had not ended at the last load
	recheck atomic.Int64 // how often the config has been reloaded

	layoutTurn chan struct{}      // is held by whoever changes the layouts, or odd
	odd        map[string]oddName // by list

	mu     sync.Mutex
	pinned map[string]*playbooks.Playbook // by digest
}

// Open reads, publishes and arms the playbooks of a folder.
func Open(ctx context.Context, f Folder, h *home.Home, client *clickup.Client, log *zap.Logger) (*Catalog, error) {
	c := &Catalog{folder: f, home: h, client: client, log: log, pinned: map[string]*playbooks.Playbook{}}
	c.layoutTurn, c.odd = make(chan struct{}, 1), map[string]oddName{}
	c.current.Store(&Set{})
	if err := c.load(ctx, since{h.Claimed, h.Claimed}); !errors.Is(err, clickup.ErrStorage) {
		return c, err
	}
	return c, nil // Open runs must go on, and Follow tries again.
}

// Current returns the playbooks on offer.
func (c *Catalog) Current() *Set { return c.current.Load() }

// Offered implements [host.Catalog].
func (c *Catalog) Offered() (playbooks []host.Playbook, incomplete bool) {
	set := c.Current()
	for _, p := range set.Playbooks {
		playbooks = append(playbooks, p)
	}
	return playbooks, set.Refused > 0
}

// Coming implements [host.Catalog].
func (c *Catalog) Coming() (playbooks []host.Playbook) {
	for _, p := range c.Current().Coming {
		playbooks = append(playbooks, p)
	}
	return playbooks
}

// load offers what the folder holds. After [clickup.ErrStorage], it has offered the rest.
func (c *Catalog) load(ctx context.Context, from since) error {
	stamp := c.look()
	files, err := c.folder.Read()
	if err != nil {
		return err
	}
	for _, fault := range playbooks.Overlooked(c.folder.FS, c.folder.Dir) {
		c.log.Warn(fault.Error())
	}
	var full error
	byFile, set := map[string]*playbooks.Playbook{}, &Set{}
	files = c.claimNames(withoutKept(files))
	awaited := c.folder.Trials.attend(ctx, files)
	for _, f := range files {
		p, err := c.accept(ctx, f)
		postponed := errors.Is(err, clickup.ErrStorage)
		if postponed {
			full, stamp = err, ""
			p, err = c.postpone(ctx, f)
		}
		if err != nil {
			return err
		}
		testing := f.testing && c.withholds(f)
		if p == nil && (testing || postponed) {
			set.Triggers = append(set.Triggers, c.triggersOf(f.Playbook, true)...)
		}
		if p == nil && testing {
			set.Coming = append(set.Coming, f.Playbook)
			continue
		}
		if p == nil {
			set.Refused++
			continue
		}
		if _, taken := set.Named(p.Ref().Name); taken {
			continue
		}
		byFile[f.Name], set.Playbooks = p, append(set.Playbooks, p)
		set.Triggers = append(set.Triggers, c.triggersOf(p, false)...)
	}
	if err := c.arm(ctx, set, from); err != nil {
		return err
	}
	c.home.Offer(func(name string) bool {
		_, offered := set.Named(name)
		return offered
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range set.Playbooks {
		if was, ok := c.Current().Named(p.Ref().Name); !ok || was.Ref() != p.Ref() {
			c.log.Info("playbook loaded", zap.String("playbook", p.Ref().Name), zap.String("version", p.Ref().Version))
		}
		c.pinned[p.Ref().Digest] = p
	}
	c.byFile, c.stamp, c.awaited = byFile, stamp, awaited
	c.current.Store(set)
	c.log.Info("playbooks checked", zap.Int("offered", len(set.Playbooks)))
	return full
}

// triggersOf returns the triggers to arm. Somebody who types a word is not kept waiting, so an
// unpublished playbook has none of those.
func (c *Catalog) triggersOf(p *playbooks.Playbook, unpublished bool) (all []Trigger) {
	for _, t := range c.folder.triggers(p) {
		if !unpublished || !t.Type.Typed() {
			firings, _ := schedule.Parse(t.Schedule, t.Timezone) // The loader has checked it.
			all = append(all, Trigger{watch.NewLens(p.Ref().Name, t, c.folder.Scope), p, firings, unpublished})
		}
	}
	return all
}

// claimNames refuses every file whose playbook has the name of another. A file
// that is in use keeps its name against a newcomer.
func (c *Catalog) claimNames(files []File) []File {
	sorting.Sort(files, func(a, b File) int {
		rank := func(f File) int {
			if c.byFile[f.Name] != nil {
				return 0
			}
			return 1
		}
		return rank(a) - rank(b)
	})
	owners := map[string]string{}
	for i, f := range files {
		if f.Playbook == nil {
			continue
		}
		name := f.Playbook.Ref().Name
		if owner, taken := owners[name]; taken {
			files[i].refuse(c.folder, fmt.Sprintf("%s is also named %q: rename one of the two playbooks", owner, name))
		} else {
			owners[name] = f.Name
		}
	}
	return files
}

// accept publishes a file's playbook, or reports why not and returns what stands
// in for it, if anything does.
func (c *Catalog) accept(ctx context.Context, f File) (*playbooks.Playbook, error) {
	standIn := c.byFile[f.Name]
	f.checkUses(c.folder, c.home.Versions())
	if f.Playbook != nil && !f.Playbook.Prerelease() {
		f.keepAsPublished(c.folder, c.home.Versions())
		ref, published := f.Playbook.Ref(), c.home.Versions()
		i := slices.IndexFunc(published, func(r run.Ref) bool { return r.Name == ref.Name && r.Version == ref.Version })
		if i >= 0 && !slices.Contains(published, ref) {
			f.refuse(c.folder, fmt.Sprintf("%s %s is published with other content, and a published version never changes: raise the version, or use one like %[2]s-dev while you work on it", ref.Name, ref.Version))
			if standIn == nil {
				var err error
				if standIn, err = c.Pinned(ctx, published[i]); err != nil && !errors.Is(err, home.ErrUnpublished) {
					return nil, err
				}
			}
		}
	}
	if f.Playbook == nil && standIn == nil {
		var err error
		if standIn, err = c.lastGood(ctx, f.Name); err != nil && !errors.Is(err, home.ErrUnpublished) {
			return nil, err
		}
	}
	c.report(f, standIn)
	if f.Playbook == nil {
		return standIn, nil
	}
	if c.withholds(f) {
		return c.withhold(ctx, f)
	}
	about := home.About{Description: text.Head(f.Playbook.Description(), 300), Usage: text.Head(f.Playbook.Manual().Usage, 600)}
	if err := c.home.Publish(ctx, f.Name, f.Playbook.Ref(), about, f.Playbook.Bundle()); err != nil {
		return nil, err
	}
	c.reportPublished(f)
	return f.Playbook, nil
}

// Pinned returns the very version that a run started with. If that cannot be had
// any more, the error is [home.ErrUnpublished].
func (c *Catalog) Pinned(ctx context.Context, ref run.Ref) (*playbooks.Playbook, error) {
	c.mu.Lock()
	p := c.pinned[ref.Digest]
	c.mu.Unlock()
	if p != nil {
		return p, nil
	}
	bundle, err := c.home.Bundle(ctx, ref)
	if err != nil {
		return nil, err
	}
	if p, err = playbooks.Unbundle(bundle, c.folder.Dir); err != nil {
		return nil, fmt.Errorf("%w in a form that this docket can run: %w", home.ErrUnpublished, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pinned[ref.Digest] = p
	return p, nil
}
