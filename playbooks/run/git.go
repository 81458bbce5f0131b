package run

// Workspace is the git checkout of one run.
type Workspace struct {
	Repo   string
	Ref    string // where a new run starts; empty means the default branch
	Branch string // the run's own branch
	Token  string // for the remote; never shown to a step
	Commit string // the last recorded commit; empty before the checkout
	Owner  string `json:",omitempty"` // the id of the run whose commits are its own; empty means its id

	// After is the key of the script whose uncommitted changes the effect needs.
	// If they are lost, the effect is [Uncertain]. Without it, the effect gets a
	// clean checkout of Commit.
	After string
}

// GitOp is something that docket itself does in a workspace.
type GitOp string

// The operations on a workspace. All but Diff have a [GitOutput].
const (
	Checkout GitOp = "checkout" // finds the commit that a run starts from
	Follow   GitOp = "follow"   // finds the one that a later step starts from, with what others have pushed
	Changes  GitOp = "changes"  // lists the paths that differ from Commit
	Push     GitOp = "push"     // commits any changes and pushes Branch
	Diff     GitOp = "diff"     // yields the effect's Files, and the changes as [DiffFile]
)

// DiffFile is the file in which a writing step that has failed keeps its changes.
const DiffFile = "changes.diff"

// Git is one operation on a workspace.
type Git struct {
	Op        GitOp
	Workspace Workspace
	Message   string    // for Push
	Author    Committer `json:",omitzero"`  // for Push; zero means the committer
	Again     bool      `json:",omitempty"` // for Push, after a conflict: it is [NotDone] if the changes are nowhere
	Continue  bool      `json:",omitempty"` // for Checkout: start from Branch if that exists
	Foreign   string    `json:",omitempty"` // what Checkout has found; the run leaves a branch alone that has it
}

// GitOutput is what came of an operation on a workspace.
type GitOutput struct {
	Commit  string   `json:"commit,omitzero"`
	Paths   []string `json:"paths,omitzero"`   // that have changed, or that are in conflict
	Foreign string   `json:"foreign,omitzero"` // a commit that Branch had before the run, and Commit has not
	Joined  bool     `json:"joined,omitzero"`  // Commit includes what others pushed during the step

	// Aside is set in place of Commit if the changes conflict with what others have pushed.
	// It is the branch that has them.
	Aside string `json:"aside,omitzero"`
}
