package format

import (
	"cmp"
	"slices"

	"docket/internal/warning"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// runner returns where the scripts of a step with that runner key run, or "" for here.
func (b *builder) runner(written strict.At[string]) string {
	name := cmp.Or(written, b.Runner)
	if name.Value == "" || name.Value == run.LocalRunner {
		return ""
	}
	switch {
	case b.names == nil:
		b.faults.Warn(warning.NoConfig, name.Pos, "there is no config in which to look up the runner %q", name.Value)
	case slices.Contains(b.names.Services.Runners, name.Value):
	case name.Value == run.KubernetesRunner:
		b.faults.Errorf(name.Pos, "docket.yaml has no kubernetes section; add one, as in kubernetes: { namespace: docket-jobs, image: IMAGE }")
	default:
		known := append([]string{run.LocalRunner}, b.names.Services.Runners...)
		b.faults.Errorf(name.Pos, "there is no runner %q under kubernetes.runners in docket.yaml%s", name.Value, strict.Suggest(name.Value, known))
	}
	return name.Value
}
