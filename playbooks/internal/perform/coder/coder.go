// Package coder drives a coding agent: Claude Code, Codex or any command.
//
// To the machine that it runs on, an agent is a script like any other. This
// package adds the two things that a script lacks, and starts nothing itself.
// [Prepare] turns an assignment into a [Launch], which is plain data. [Job.Watch]
// reads what the agent prints, wherever it runs: it tells the host what the agent
// is doing, and stops one that stalls or goes past what it may spend.
package coder

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"docket/playbooks/run"
)

// Place is where an agent is going to run.
type Place struct {
	Dir   string // the folder that it starts in
	Tree  fs.FS  // what that holds, with no way out of it; nil if that is unknown
	Files string // a folder that it can read, for [Launch.Files]

	Skills string // another, which holds the files of its skills

	In, Out string // $DOCKET_IN and $DOCKET_OUT
}

// Launch is how to start an agent, over what its step would give a script.
type Launch struct {
	Argv  []string
	Env   map[string]string
	Keys  map[string]string // further variables, whose values are secret
	Stdin []byte
	Files map[string][]byte // by their names in [Place.Files]
}

// Job is one run of one agent.
type Job struct {
	Launch
	effect  run.Effect
	task    *run.Assignment
	coder   run.Coder
	place   Place
	dialect dialect
}

// A dialect is one agent's way of taking orders and reporting back.
type dialect interface {
	// prepare adds to the job's arguments, variables and files.
	prepare(j *Job)
	// hear reads one line of the agent's stdout or stderr.
	hear(line []byte, stderr bool, t *tally)
}

// Prepare works out how c is to carry out e.Agent. It refuses a step with a limit
// that c would drop. Loading a playbook finds that too, but config can change
// under an open run.
func Prepare(c run.Coder, e run.Effect, at Place) (*Job, error) {
	j := &Job{effect: e, task: e.Agent, coder: c, place: at, dialect: command{}}
	switch c.Type {
	case run.ClaudeCode:
		j.dialect = &claude{}
	case run.Codex:
		j.dialect = codex{}
	}
	if c.Type != run.ClaudeCode && (j.task.Tools != nil || j.task.MaxTurns > 0) {
		return nil, fmt.Errorf("the agent %s is of the type %s, which cannot enforce tools or maxTurns", j.task.Agent, c.Type)
	}
	j.Launch = Launch{Argv: slices.Clone(c.Command), Env: map[string]string{}, Keys: c.Keys, Stdin: []byte(j.prompt()), Files: map[string][]byte{}}
	j.dialect.prepare(j)
	maps.Copy(j.Env, c.Env)
	return j, nil
}

func (j *Job) args(args ...string) { j.Argv = append(j.Argv, args...) }

// option adds a flag, unless its value is empty.
func (j *Job) option(flag, value string) {
	if value != "" {
		j.args(flag, value)
	}
}

// file gives the agent a file, and returns its path.
func (j *Job) file(name string, content []byte) string {
	j.Files[name] = content
	return path.Join(j.place.Files, name)
}
