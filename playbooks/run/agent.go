package run

import "time"

// Assignment sets a coding agent to work. It is [Done] if the agent says that it
// has finished, and the output is then its last words, which nobody has checked.
type Assignment struct {
	Agent  string // its name in config
	Script        // where it works, and with what: all but Argv
	Class  Class  // of all that it is shown

	Instructions string // the author's, with the skills
	Findings     string // what was wrong with its last try, if that was sent back
	Repair       int    `json:",omitempty"` // which repair this is, from 1,
	Repairs      int    `json:",omitempty"` // and how many there may be
	Schema       JSON   `json:",omitempty"` // what its answer must match, if anything

	Skills map[string]SkillFolder `json:",omitempty"` // by name; those that have files

	Model    string   // empty means the one in config
	Tools    []string // nil means those for files
	MaxTurns int
	Stall    time.Duration // how long it may show no sign of life
}

// SkillFolder is the files beside a SKILL.md. Its paths start in the playbook's folder.
// It is published with the playbook, so its JSON is a stored format.
type SkillFolder struct {
	Dir   string `json:"dir"`
	Files []File `json:"files"`
}

// Activity says what an effect in flight is busy with. It changes only the card,
// so a host passes on as few as it likes.
type Activity struct {
	Key    string
	Note   string // holds no value from the run
	Detail string // may, so a confidential run leaves it out

	Detached bool // said once, and alone: the effect Lasts, and no longer needs this host
}

func (Activity) signal() {}

// CoderType says how to talk to a coding agent.
type CoderType string

// The coding agents that docket can drive.
const (
	ClaudeCode CoderType = "claude-code"
	Codex      CoderType = "codex"
	AnyCommand CoderType = "command"
)

// Coder is a coding agent as config describes it.
type Coder struct {
	Type      CoderType
	Command   []string // the program, and arguments that come before docket's
	Model     string
	URL       string // of its model's API
	Env       map[string]string
	Keys      map[string]string // secrets by variable; for the agent, and not for the commands that it runs
	Lacks     []string          // the variables whose secret config does not have; with any, it cannot be used
	Clearance Class             // the highest classification that it may see
}
