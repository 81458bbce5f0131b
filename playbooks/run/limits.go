package run

// The limits on what a run holds, far above real use. Past one of them, the
// command is refused or the step fails.
const (
	MaxOutput    = 1 << 20       // bytes of a step's output, or of a run's input
	MaxTotal     = 8 * MaxOutput // bytes of all the values of a run
	MaxDepth     = 100           // levels of nesting in a value
	MaxArguments = 8000          // bytes of a command's arguments
	MaxText      = 2000          // characters of a question
	MaxItems     = 200           // items of one forEach, and tickets of one wait or find
	MaxSteps     = 1000          // steps of a run, with every forEach spelled out
)

// The limits on a step's files and its log.
const (
	MaxFiles     = 500      // files of one step
	MaxFileBytes = 25 << 20 // all of them together, unless the config says otherwise
	MaxAttached  = 20       // files that one step attaches readably
	MaxLog       = 8 << 20  // bytes of a stored log; past that, its middle is left out
	MaxTail      = 4000     // characters of a failed step's log that expressions see
)
