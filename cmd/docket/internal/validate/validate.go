// Package validate checks playbooks and config as docket serve would load them,
// but offline and without secrets.
package validate

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"docket/daemon/config"
	"docket/internal/warning"
	"docket/playbooks"
	"docket/playbooks/strict"
)

// Report is what was checked, and all that is wrong with it.
type Report struct {
	Config    string         // empty if there is none
	Settings  *config.Config // as far as it could be read, or else the defaults
	Playbooks []File
	Faults    strict.Faults
}

// File is a playbook's file. Playbook is nil if it does not load.
type File struct {
	Path     string
	Playbook *playbooks.Playbook
}

// Check checks the playbooks at paths, or else those that the config names. A
// config among the paths takes the place of the one at configPath. That may be missing
// unless it is required, and the playbooks' own config then counts, unless they load
// only without it.
func Check(configPath string, required bool, paths []string) Report {
	return firstThatFits(configPath, required, false, paths)
}

// Load is [Check] for those who only need the playbooks. It also turns to their own config if
// they do not load with one that is not required, and it leaves out all warnings.
func Load(configPath string, required bool, paths []string) Report {
	report := firstThatFits(configPath, required, true, paths)
	report.Faults = slices.DeleteFunc(report.Faults, func(f strict.Fault) bool { return f.Warning })
	return report
}

// firstThatFits checks the playbooks with the first config that could be meant. If they load
// only with the second, it reports on that.
func firstThatFits(configPath string, required, orOwn bool, paths []string) Report {
	c := checker{Report: Report{Settings: new(config.Default())}}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		if !isConfig(path) {
			return false
		}
		if required && absolute(path) != absolute(configPath) {
			c.Faults.Errorf(strict.Pos{File: path}, "this is a second config besides %s; check one at a time", configPath)
		} else {
			configPath, required = path, true
		}
		return true
	})
	own := ownConfig(paths)
	first, second := configPath, configPath
	switch {
	case required:
	case !exists(configPath):
		first, second = own, ""
	case orOwn && own != "":
		second = own
	}
	report := c.check(first, required, paths)
	if first == second || !report.Faults.Failed() {
		return report
	}
	other := c.check(second, false, paths)
	if other.Faults.Failed() {
		return report
	}
	other.Faults.Warn(warning.OtherConfig, strict.Pos{File: first},
		"the playbooks do not load with this config, so it is left out; to see why, add --config %s", first)
	return other
}

// check leaves its receiver as it was, so that one config can be tried after another.
func (c checker) check(configPath string, required bool, paths []string) Report {
	c.config(configPath, required)
	whole := len(paths) == 0
	if whole && c.folder != "" {
		paths = []string{c.folder}
	}
	for _, path := range paths {
		c.path(path)
	}
	c.together()
	c.Faults = c.Settings.Accepted.Apply(c.Faults, whole).Sorted()
	return c.Report
}

type checker struct {
	Report
	names  *playbooks.Names
	folder string // of the playbooks that serve would load; empty if unknown
}

// isConfig tells a config from a playbook, also one that is not valid YAML.
func isConfig(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > strict.MaxSize {
		return false
	}
	data, _ := os.ReadFile(path) // whoever loads it says why it cannot be read
	text, _ := strict.Text(path, data)
	named := filepath.Base(path) == "docket.yaml"
	if !named && !strings.Contains(text, "clickup") {
		return false
	}
	root, _ := strict.Parse(path, data)
	return root.Get("apiVersion") == nil && (named || root.Get("clickup") != nil)
}

func (c *checker) config(path string, required bool) {
	if path == "" && !required {
		c.folder = config.Default().Playbooks
		return
	}
	cfg, faults := config.Peek(path)
	c.Config, c.Faults = path, append(c.Faults, faults...)
	if cfg != nil {
		c.Settings, c.names, c.folder = cfg, cfg.Names(), cfg.Playbooks
	}
}

func (c *checker) path(path string) {
	at := strict.Pos{File: path}
	info, err := os.Stat(path)
	if err != nil {
		fix := "name a playbook or a folder of them"
		if path == c.folder && c.Config != "" {
			fix = "create the folder, or correct playbooks in " + c.Config
		}
		c.Faults.Errorf(at, "%v; %s", errors.Unwrap(err), fix)
		return
	}
	if !info.IsDir() {
		c.playbook(filepath.Dir(path), filepath.Base(path))
		return
	}
	names, err := playbooks.Discover(os.DirFS(path))
	if err != nil {
		c.Faults.Errorf(at, "the folder cannot be read: %v", err)
	} else if len(names) == 0 {
		c.Faults.Errorf(at, "there is no playbook in this folder; one is a .md, .yaml or .yml file with apiVersion: docket/v1")
	}
	c.Faults = append(c.Faults, playbooks.Overlooked(os.DirFS(path), path)...)
	for _, name := range names {
		c.playbook(path, name)
	}
}

func (c *checker) playbook(dir, name string) {
	path := filepath.Join(dir, name)
	if slices.ContainsFunc(c.Playbooks, func(f File) bool { return absolute(f.Path) == absolute(path) }) {
		return
	}
	p, faults := c.collection(dir).Parse(os.DirFS(dir), name, dir, c.names)
	c.Playbooks, c.Faults = append(c.Playbooks, File{path, p}), append(c.Faults, faults...)
}

// collection returns where the playbooks in dir find those that they use: in all of the folder
// that serve would load, if dir is a part of that.
func (c *checker) collection(dir string) playbooks.Collection {
	if below, err := filepath.Rel(absolute(c.folder), absolute(dir)); c.folder != "" && err == nil && below != "." && filepath.IsLocal(below) {
		dir = c.folder
	}
	return playbooks.Collection{FS: os.DirFS(dir), Dir: dir}
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
