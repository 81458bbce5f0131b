package board

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"docket/daemon/config"
	"docket/playbooks"
)

// setting is what a daemon is started with.
type setting struct {
	file   []byte // its docket.yaml
	loaded *config.Config
	hosts  []string // that it may reach beyond this machine
}

// follow keeps up with the daemon, the playbooks and the user's config, and reports
// whether to start a daemon. That takes most changes while it serves.
func (k *keeper) follow(ctx context.Context) bool {
	if k.daemon != nil && k.shown.Phase == starting && k.logged(`"msg":"serving"`) {
		k.show(serving, k.daemon.Pid, "")
	}
	before := k.wanted
	if !k.reload() {
		return false
	}
	if k.daemon == nil || bytes.Equal(before.file, k.wanted.file) {
		return k.shown.Phase == exited
	}
	_, _, waiting := before.loaded.Reloaded(k.wanted.loaded)
	if !slices.Equal(before.hosts, k.wanted.hosts) {
		waiting = append(waiting, "the providers' addresses")
	}
	if len(waiting) > 0 {
		k.stop(ctx, "only a start takes up the change to "+strings.Join(waiting, ", "))
		return true
	}
	if err := k.daemon.Configure(k.wanted.file); err != nil {
		fmt.Fprintln(&k.log, err)
	}
	// With the signal, it has the new names before it looks at the playbook that uses them.
	// One that is only starting might die of it, and finds the change by itself.
	if k.shown.Phase == serving {
		_ = k.daemon.Signal(syscall.SIGHUP) // it fails only if the daemon has exited
	}
	return false
}

// stop lets the daemon finish its steps, and buries it.
func (k *keeper) stop(ctx context.Context, why string) {
	fmt.Fprintf(&k.log, "$ kill %d # %s\n", k.daemon.Pid, why)
	k.show(starting, k.daemon.Pid, "")
	_ = k.daemon.Signal(syscall.SIGTERM) // it fails only if the daemon has exited
	select {
	case <-k.daemon.Exited:
	case <-ctx.Done():
	}
	k.bury()
}

// reload reads the playbooks and the user's config if any has changed, and reports
// whether one had.
func (k *keeper) reload() bool {
	now := stamp(k.set.folder) + k.ownStamp()
	if now == k.stamp {
		return false
	}
	k.stamp = now
	var notices []string
	if err := k.readOwn(); err != nil {
		notices = append(notices, "Your config is refused, and the last good one stays in use.\n"+err.Error())
	}
	k.needs.gather(k.set.folder, k.set.own)
	k.world.furnish(k.needs)
	next, err := k.setting()
	if err != nil {
		notices = append(notices, "The board cannot make a config for these playbooks.\n"+err.Error())
	}
	if err == nil || k.wanted.loaded == nil {
		k.wanted = next
	}
	for _, fault := range playbooks.Overlooked(os.DirFS(k.set.folder), "") {
		notices = append(notices, fault.Error())
	}
	k.world.describeRoles(k.wanted.loaded.Groups)
	shelf := readShelf(k.set, k.wanted.loaded.Names())
	k.mu.Lock()
	defer k.mu.Unlock()
	k.shelf, k.notices = shelf, notices
	return true
}

// readOwn reads the user's config again, if there is one, and admits the people in it.
func (k *keeper) readOwn() error {
	if k.own == nil {
		return nil
	}
	own, err := config.LoadServices(k.own.Path)
	if err != nil {
		return err
	}
	k.own = own
	for _, entry := range members(own) {
		k.world.welcome(entry)
	}
	return nil
}

// ownStamp changes when the user's config does, or a file that it refers to.
func (k *keeper) ownStamp() (stamp string) {
	if k.own == nil {
		return ""
	}
	for _, path := range k.own.Hidden() {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// setting makes a config, and checks it as the daemon will. It leaves a copy for a second
// terminal, unless that has the user's own keys, which steps could read there.
func (k *keeper) setting() (setting, error) {
	s := setting{file: k.config(), loaded: new(config.Default())}
	if k.own != nil {
		s.hosts = providerHosts(k.own)
	}
	path := filepath.Join(k.root, "docket.yaml")
	err := os.WriteFile(path, s.file, 0o600)
	loaded, faults := config.Load(path)
	if faults == nil {
		s.loaded = loaded
	}
	if k.own != nil {
		err = errors.Join(err, os.Remove(path))
	}
	return s, errors.Join(err, faults)
}
