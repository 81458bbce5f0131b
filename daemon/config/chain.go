package config

// Chain limits the runs that cause each other.
type Chain struct {
	MaxDepth   int // runs in a row
	MaxRuns    int // in all
	MaxTickets int // that a loop leads to, its first included
}

type chainSection struct {
	MaxDepth   number `yaml:"maxDepth" min:"1" max:"100"`
	MaxRuns    number `yaml:"maxRuns" min:"1" max:"5000"`
	MaxTickets number `yaml:"maxTickets" min:"1" max:"5000"`
}
