package machine

import (
	"maps"
	"path"
	"slices"

	"docket/playbooks/internal/archive"
	"docket/playbooks/internal/eval"
	"docket/playbooks/internal/step"
	"docket/playbooks/run"
)

// File is what expressions see of one of a step's files.
type File struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// StepType returns the type of steps.ID in expressions.
func StepType(status, output *eval.Type) *eval.Type {
	return eval.ObjectOf(map[string]*eval.Type{
		"status": status, "output": output, "files": eval.TypeFor[[]File](), "log": eval.Is(eval.String),
	})
}

// FilesOf returns what expressions see as the files of the step with a path.
func FilesOf(steps []run.Step, path string) []File {
	files := []File{}
	for _, ref := range run.FilesOf(steps, path) {
		files = append(files, File{ref.Name, ref.Size, ref.SHA256})
	}
	return files
}

func (n *node) files() []run.FileRef { return run.FilesOf(flatten([]*node{n}), n.Path) }

// addStored adds another step's files and log to what n sees of it. An expression that
// takes a step as a whole does not get its log, and so cannot send it anywhere unawares.
func (n *node) addStored(facts map[string]any, other *node) {
	whole := slices.ContainsFunc(n.def.Paths, func(p eval.Path) bool { return len(p) <= 2 && p[0] == "steps" })
	if other.Described { // A dry run does not know what it would have left.
		return
	}
	if n.def.readsOfSteps("files") || whole && len(other.files()) > 0 {
		facts["files"], _ = eval.ValueOf(FilesOf(flatten([]*node{other}), other.Path)) // Flat data always converts.
	}
	if n.def.readsOfSteps("log") {
		facts["log"] = other.Stored.Log()
	}
}

// readsOfSteps reports whether a step's expressions name a key of steps.ID.
func (s *Step) readsOfSteps(key string) bool {
	return slices.ContainsFunc(s.Paths, func(p eval.Path) bool { return len(p) > 2 && p[0] == "steps" && p[2] == key })
}

// handed returns the steps that a step's input names, by the names that it has for them.
func (a *advance) handed(n *node) map[string]*node {
	steps := map[string]*node{}
	for _, name := range n.def.From {
		if other := a.find(n, name); other != nil && slices.Contains(n.def.Reads, name) && other.hands() {
			steps[name] = other
		}
	}
	return steps
}

// hands reports whether a step has anything for a later one: an output, or the files
// that it left when it failed.
func (n *node) hands() bool {
	return len(n.Output) > 0 || n.Status == run.StepFailed && len(n.files()) > 0
}

// inputFiles returns the files that a step is handed, each in a folder named for its step.
func (a *advance) inputFiles(n *node) (refs []run.FileRef) {
	handed := a.handed(n)
	for _, name := range slices.Sorted(maps.Keys(handed)) {
		refs = append(refs, below(name, handed[name].files())...)
	}
	return append(refs, n.previousFiles()...)
}

func below(folder string, refs []run.FileRef) []run.FileRef {
	for i := range refs {
		refs[i].Name = path.Join(folder, refs[i].Name)
	}
	return refs
}

// labelFiles tells an effect which files it gets, and what is to be kept of it. A step's
// checks and its repair find its own files where it left them.
func (a *advance) labelFiles(n *node, e *run.Effect) {
	acts := n.Cursor.Stage == run.StageAct
	e.Yields, e.Logs, e.Follows = acts && !n.def.Waits, a.plan.Logs, n.Cursor.Unstored
	if n.def.Waits {
		e.Logs = run.NoLogs
	} else if !acts && e.Logs == run.AllLogs {
		e.Logs = run.FailedLogs
	}
	if e.Script != nil || e.Agent != nil {
		e.Files = append(below("in", a.inputFiles(n)), below("out", n.files())...)
	}
}

// resolveFiles finds where the files in a value are stored: a file, or lists of them.
func (a *advance) resolveFiles(key string, v any) (refs []run.FileRef, _ error) {
	stored := map[string]run.FileRef{}
	for n := range walk(a.all()) {
		for _, ref := range run.FilesOf(append(n.Rounds.PreviousSteps(), n.Step), n.Path) {
			stored[ref.SHA256] = ref
		}
	}
	for _, item := range step.Leaves(v) {
		file, _ := item.(map[string]any)
		ref, ok := stored[eval.Text(file["sha256"])]
		if !ok {
			return nil, step.Faultf("%s takes files of earlier steps, as in {{ steps.ID.files }}, and got something else", key)
		}
		if name, ok := file["name"].(string); ok {
			ref.Name = name
		}
		if fault := archive.CheckName(ref.Name); fault != nil {
			return nil, a.fileFailure(fault)
		}
		if !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// fileFailure returns a fault as the failure of a step, which is not tried again.
func (a *advance) fileFailure(fault *run.FileFault) *step.Failure {
	shown := *fault
	if a.run.Confidential {
		shown.Name = ""
	}
	return &step.Failure{Reason: shown.Error(), Final: true}
}
