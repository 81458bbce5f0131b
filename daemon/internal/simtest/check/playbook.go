package check

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// playbook is what the checker reads of a playbook file.
type playbook struct {
	Name, Version  string
	Classification string
	Mode           string
	Triggers       []trigger
	Steps          []step
	OnFailure      block `yaml:"onFailure"`
	Finally        block
	CancelWhen     string `yaml:"cancelWhen"`
	Concurrency    int
	History        bool
	Budget         budget

	source string
	others func(Ref) *playbook // finds those that it uses
}

type trigger struct {
	Type, Word, Schedule, Title string
	Ticket                      string
	Bare                        bool
	Allow                       names
	To, From, When              any
	Lists                       names
}

type step struct {
	ID, Access      string
	When            any
	Run             any
	HTTP            any
	Ticket          map[string]any
	Secrets         any
	Input           struct{ From, Optional names }
	Retry           any
	OnInterrupt     any  `yaml:"onInterrupt"`
	ContinueOnError bool `yaml:"continueOnError"`
	Parallel        *struct{ Steps []step }
	Repeat          *loop
	Approval        *approval
	Ask             *inquiry
	Wait            *wait
	Use             *use
	Model, Agent    any
	Tool            *grant
	Tools           []grant
	Budget          budget
}

type approval struct {
	Audience   audience `yaml:",inline"`
	Attach     any
	Count      int
	NotStarter bool `yaml:"notStarter"`
}

// UnmarshalYAML allows for the short form, which is only what is shown.
func (a *approval) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return nil
	}
	type long approval
	return node.Decode((*long)(a))
}

// names is a list that may be written as its only item.
type names []string

func (n *names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = names{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

// readPlaybook reads plain YAML or front matter. It returns nil for a file that
// no daemon could load either.
func readPlaybook(source string) *playbook {
	head, _, _ := strings.Cut(strings.TrimPrefix(source, "---\n"), "\n---")
	p := &playbook{source: source}
	if yaml.Unmarshal([]byte(head), p) != nil || p.Name == "" {
		return nil
	}
	return p
}

var nameLine = regexp.MustCompile(`(?m)^name: *(\S+)`)

// NameOf returns the name in a playbook's source, even a broken one, or "".
func NameOf(source string) string {
	if m := nameLine.FindStringSubmatch(source); m != nil {
		return m[1]
	}
	return ""
}

var itemIndex = regexp.MustCompile(`\[[^]]*]`)

// step returns the step at a path such as "services[2].deploy", or nil.
func (p *playbook) step(path string) *step {
	if p == nil {
		return nil
	}
	var found *step
	steps := slices.Concat(p.Steps, p.OnFailure.Steps, p.Finally.Steps)
	for id := range strings.SplitSeq(itemIndex.ReplaceAllString(path, ""), ".") {
		i := slices.IndexFunc(steps, func(s step) bool { return s.ID == id })
		if i < 0 {
			return nil
		}
		found = &steps[i]
		steps = p.children(found)
	}
	return found
}

// before returns the top-level steps that come before the one that path is in.
func (p *playbook) before(path string) []step {
	top, _, _ := strings.Cut(itemIndex.ReplaceAllString(path, ""), ".")
	return p.Steps[:max(0, slices.IndexFunc(p.Steps, func(s step) bool { return s.ID == top }))]
}

// The policies for an interrupted step.
const (
	repeat = "repeat"
	ask    = "ask"
	probe  = "probe"
)

// performs reports whether a step can only succeed by a call of the performer.
func (s *step) performs() bool {
	return s != nil && (s.Run != nil || s.HTTP != nil || s.Model != nil || s.Agent != nil || s.Tool != nil)
}

func (s *step) policy() string {
	switch policy := s.OnInterrupt.(type) {
	case string:
		return policy
	case map[string]any:
		return probe
	}
	if s.Access == "read-only" {
		return repeat
	}
	return ask
}

// column returns the status of a trigger that fires on every drag to it.
func (t trigger) column() (string, bool) {
	to, ok := t.To.(string)
	return to, ok && t.Type == "moved" && t.From == nil && t.When == nil && t.Lists == nil
}
