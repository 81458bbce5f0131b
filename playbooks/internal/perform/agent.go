package perform

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"docket/internal/text"
	"docket/playbooks/internal/effects"
	"docket/playbooks/internal/grant"
	"docket/playbooks/internal/perform/coder"
	"docket/playbooks/internal/perform/proc"
	"docket/playbooks/run"
)

// Agent runs a coding agent in the same room that a script would get.
func (l driver) Agent(ctx context.Context, e run.Effect) run.Result {
	c, err := grant.Coder(l.means.Services, e.Agent.Agent, e.Agent.Class)
	if err != nil {
		return effects.Failure(err)
	}
	e.Priced = e.Priced || l.means.Services.Priced
	script := e.Agent.Script
	script.Argv, e.Script = c.Command, &script
	return l.inRoom(ctx, e, func(p proc.Program, r room) run.Result {
		if script.Workspace == nil && len(script.Folder.Files) == 0 {
			p.Dir = r.home // the playbooks are not for it to change
		}
		tree, err := os.OpenRoot(p.Dir) // it is read with docket's rights, so no link may lead out
		if err != nil {
			return effects.Failure(err)
		}
		defer tree.Close()
		at := coder.Place{Dir: p.Dir, Tree: tree.FS(), Files: r.tmp, In: r.in, Out: r.out, Skills: filepath.Join(r.tmp, "playbook")}
		if err := layOutSkills(at.Skills, e.Agent.Skills); err != nil {
			return effects.Failure(err)
		}
		job, err := coder.Prepare(c, e, at)
		if err != nil {
			return effects.Failure(err)
		}
		for name, content := range job.Files {
			if err := os.WriteFile(filepath.Join(r.tmp, name), content, 0o600); err != nil {
				return effects.Failure(err)
			}
		}
		p.Argv, p.Env = job.Argv, override(override(p.Env, job.Env), job.Keys)
		return job.Watch(ctx, func(ctx context.Context, stdout, stderr io.Writer) error {
			return proc.Run(ctx, p, proc.Streams{Stdin: job.Stdin, Stdout: stdout, Stderr: stderr})
		})
	})
}

func layOutSkills(dir string, skills map[string]run.SkillFolder) error {
	for name, skill := range skills {
		for _, f := range skill.Files {
			if err := layOut(dir, f); err != nil {
				return fmt.Errorf("cannot lay out the skill %s: %w", name, err)
			}
		}
	}
	return nil
}

// AgentReport is what can be learnt of a coding agent without setting it to work.
type AgentReport struct {
	Version  string // empty for a command, which is not started
	Tested   string // set if docket is tested only with this later version
	SignedIn bool   // its API took its key
	Refused  error  // or why it did not; with neither, the API was not asked
}

// CheckAgent asks an agent of the config for its version, and its API for a list
// of models. No model is called.
func (l *Local) CheckAgent(ctx context.Context, name string) (report AgentReport, _ error) {
	c, err := grant.Coder(l.means.Services, name, run.Public)
	if err != nil {
		return report, err
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return report, fmt.Errorf("%s is not installed, or not executable", c.Command[0])
	} else if c.Type == run.AnyCommand {
		return report, nil
	}
	script := &run.Script{Argv: append(slices.Clip(c.Command), "--version"), Env: c.Env, ReadOnly: true, Folder: run.Folder{Dir: "/"}}
	result := l.Do(ctx, run.Effect{Run: "check", Script: script})
	if result.Outcome != run.Done {
		return report, fmt.Errorf("%s --version failed (%s): %.200s", c.Command[0], result.Error, text.OneLine(l.means.Redact(result.Log)))
	}
	if report.Version, report.Tested, err = coder.Version(c, result.Output); err != nil {
		return report, err
	}
	if api, known := coder.API(c); known {
		_, report.Refused = l.means.Models.Models(ctx, api)
		report.SignedIn = report.Refused == nil
	}
	return report, nil
}

func override(env []string, with map[string]string) []string {
	for _, name := range slices.Sorted(maps.Keys(with)) {
		env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, name+"=") })
		env = append(env, name+"="+with[name])
	}
	return env
}
