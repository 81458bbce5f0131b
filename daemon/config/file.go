package config

import (
	"time"

	"docket/playbooks/strict"
)

type (
	text     = strict.At[string]
	duration = strict.At[time.Duration]
	number   = strict.At[int]
)

// file declares the keys of docket.yaml.
type file struct {
	ClickUp      clickUpSection    `yaml:"clickup,required" help:"It holds token, workspace and lists; docket init writes them."`
	Key          text              `yaml:"key,required" help:"It signs docket's records; make one with: openssl rand -hex 32"`
	PreviousKeys []text            `yaml:"previousKeys"`
	Playbooks    text              `yaml:"playbooks"`
	Groups       map[string][]text `yaml:"groups"`
	Secrets      map[string]text   `yaml:"secrets"`
	Teams        *teamsSection     `yaml:"teams"`

	CommandPrefixes strict.At[[]text] `yaml:"commandPrefixes"`
	IgnoreWords     []text            `yaml:"ignoreWords"`
	CommandMaxAge   duration          `yaml:"commandMaxAge" min:"1s"`
	Drain           duration          `yaml:"drain"`
	MaxRunsPerHour  number            `yaml:"maxRunsPerHour" min:"1"`
	Chain           chainSection      `yaml:"chain"`
	MaxSteps        number            `yaml:"maxConcurrentSteps" min:"1" max:"1000"`
	MaxFileBytes    number            `yaml:"maxFileBytes" min:"1" max:"1000000000"`
	Timezone        text              `yaml:"timezone"`
	LogLevel        text              `yaml:"logLevel" enum:"debug,info,warn,error"`

	Publish        publishSection  `yaml:"publish"`
	AcceptWarnings strict.Accepted `yaml:"acceptWarnings"`

	Providers       map[string]providerSection `yaml:"providers"`
	Servers         map[string]serverSection   `yaml:"servers"`
	Agents          map[string]agentSection    `yaml:"agents"`
	Openagentix     pipelinesSection           `yaml:"openagentix"`
	MaxTokensPerDay number                     `yaml:"maxTokensPerDay" min:"0"`
	MaxCostPerDay   strict.At[float64]         `yaml:"maxCostUsdPerDay" min:"0" max:"1000000"`

	Kubernetes *kubernetesSection `yaml:"kubernetes"`
	Git        gitSection         `yaml:"git"`
	Listen     text               `yaml:"listen"`
}

type publishSection struct {
	Tests   text     `yaml:"tests" enum:"required,optional"`
	Timeout duration `yaml:"timeout" min:"10ms"`
}

type clickUpSection struct {
	Token     text   `yaml:"token,required" help:"ClickUp shows your API token under Settings, Apps."`
	Workspace text   `yaml:"workspace,required" help:"It is the first number in any ClickUp address."`
	Lists     []text `yaml:"lists"`
	Folders   []text `yaml:"folders"`
	Spaces    []text `yaml:"spaces"`
	Home      text   `yaml:"home"`
	URL       text   `yaml:"url"`

	Poll         duration `yaml:"poll" min:"10ms"`
	Settle       duration `yaml:"settle"`
	Overlap      duration `yaml:"overlap" min:"1s"`
	Lease        duration `yaml:"lease" min:"1s"`
	CommentLimit number   `yaml:"commentLimit" min:"3000" max:"1000000"`
	State        text     `yaml:"state"`
}
