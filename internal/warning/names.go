package warning

// docs/warnings.md says what each of these means.

// Scripts.
var (
	NeedsBash      = fixed("needs-bash")
	ScriptSyntax   = fixed("script-syntax")
	HiddenFailure  = fixed("hidden-failure")
	NotExpanded    = fixed("not-expanded")
	MissingProgram = fixed("missing-program")
)

// Values and expressions.
var (
	DroppedComment = fixed("dropped-comment")
	PlainText      = fixed("plain-text")
	StrayDollar    = fixed("stray-dollar")
	RoundedNumber  = fixed("rounded-number")
	MayBeMissing   = fixed("may-be-missing")
	NotInSchema    = fixed("not-in-schema")
	NeverChanges   = fixed("never-changes")
	OutputAsSchema = fixed("output-as-schema")
)

// Rights and secrecy.
var (
	UnapprovedWrite   = fixed("unapproved-write")
	NamesNobody       = fixed("names-nobody")
	ReadableChat      = fixed("readable-chat")
	PublicAttachment  = fixed("public-attachment")
	DeniedGrant       = fixed("denied-grant")
	UnanchoredPattern = fixed("unanchored-pattern")
)

// Steps.
var (
	ShortBudget       = fixed("short-budget")
	SingleRound       = fixed("single-round")
	NeverInvalid      = fixed("never-invalid")
	NoWorkspace       = fixed("no-workspace")
	NothingToContinue = fixed("nothing-to-continue")
	PartialSkill      = fixed("partial-skill")
	UsesPrerelease    = fixed("uses-prerelease")
	NotInherited      = fixed("not-inherited")
	UnreadCase        = fixed("unread-case")
)

// Config and machine.
var (
	NoConfig         = varying("no-config")
	OtherConfig      = varying("other-config")
	UnsetVariable    = varying("unset-variable")
	NoSandbox        = varying("no-sandbox")
	UnreadSimulation = varying("unread-simulation")
	RefusableKey     = varying("refusable-key")
	UnenforcedLimit  = varying("unenforced-limit")
	AgentNotSignedIn = fixed("agent-not-signed-in")
	UnencryptedURL   = varying("unencrypted-url")
	OwnWordIgnored   = fixed("own-word-ignored")
	OverlookedFile   = fixed("overlooked-file")
)

// Pipelines of openagentix.
var (
	NoBudget         = fixed("no-budget")
	UnusedPart       = fixed("unused-part")
	NoInstructions   = fixed("no-instructions")
	NoOutputSchema   = fixed("no-output-schema")
	LimitAboveBudget = fixed("limit-above-budget")
	NoMaxLength      = fixed("no-max-length")
	NoApprover       = varying("no-approver")
	NeverFires       = varying("never-fires")
	Unenforceable    = varying("unenforceable")
	PassedOver       = fixed("passed-over")
)
