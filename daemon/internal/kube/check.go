package kube

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"docket/playbooks/run"
)

// rights is all that docket asks of a cluster. deploy/kubernetes/with-jobs grants it.
var rights = []struct{ group, resource, verbs string }{
	{"batch", "jobs", "create get list patch delete"},
	{"", "secrets", "create"},
	{"", "pods", "list"},
	{"", "pods/log", "get"},
	{"", "events", "list"},
}

// Check returns what would keep steps from running, each as "cause: fix". It has the
// API server judge each runner's Job without creating it.
func (r *Runner) Check(ctx context.Context) (problems []error) {
	var missing []string
	for _, right := range rights {
		resource, sub, _ := strings.Cut(right.resource, "/")
		for verb := range strings.FieldsSeq(right.verbs) {
			var review struct{ Status struct{ Allowed bool } }
			asked := object{"namespace": r.config.Namespace, "group": right.group, "resource": resource, "subresource": sub, "verb": verb}
			if err := r.api.call(ctx, http.MethodPost, reviews, object{"spec": object{"resourceAttributes": asked}}, &review); err != nil {
				return []error{fmt.Errorf("the cluster cannot be used (%w): check kubernetes.kubeconfig and the network", err)}
			}
			if !review.Status.Allowed {
				missing = append(missing, verb+" "+right.resource)
			}
		}
	}
	if missing != nil {
		return []error{fmt.Errorf("in the namespace %s, docket may not %s: correct kubernetes.namespace, or grant the Role in deploy/kubernetes/with-jobs/rbac.yaml",
			r.config.Namespace, strings.Join(missing, ", "))}
	}
	for _, name := range slices.Sorted(maps.Keys(r.config.Runners)) {
		x := &jobEffect{Runner: r, name: "docket-doctor", effect: run.Effect{Run: "none"}}
		var header http.Header
		err := r.api.call(ctx, http.MethodPost, jobs+"?dryRun=All", x.manifest(r.config.Runners[name], "none", 1), &header)
		// Pod Security lets the Job pass with a warning, and then refuses its pod.
		if i := slices.IndexFunc(header.Values("Warning"), func(w string) bool { return strings.Contains(w, "would violate") }); i >= 0 {
			err = fmt.Errorf("it %s", strings.NewReplacer(`299 - "`, "", `\"`, "", `"`, "").Replace(header.Values("Warning")[i]))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("the cluster objects to the Job of the runner %s (%w): correct the runner in docket.yaml, or the namespace", name, err))
		}
	}
	return problems
}
