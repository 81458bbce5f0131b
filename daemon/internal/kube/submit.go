package kube

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/internal/retry"
)

const (
	// The labels and annotations of a Job.
	managedBy   = "app.kubernetes.io/managed-by"
	runLabel    = "docket/run"
	nonce       = "docket/nonce"       // tells two Jobs of one name apart
	undelivered = "docket/undelivered" // set for as long as it cannot have started

	keepRead   = time.Hour
	keepUnread = 7 * 24 * time.Hour
	// margin is what a pod gets besides its step's time, to unpack and to answer.
	margin = 5 * time.Minute

	partSize = 1000 << 10 // a Secret holds 1 MiB
	maxParts = 16         // they all pass through etcd

	stepContainer = "step"
	parcelDir     = "/docket/parcel"
	binDir        = "/docket/bin"
	tmpDir        = "/docket/tmp"
)

// submit creates the Job suspended, gives it its Secrets, and then lets it loose. A
// crash before that leaves a Job that says so, and no Secret without an owner.
func (x *jobEffect) submit(ctx context.Context, parcel []byte) error {
	pod, ok := x.config.Runners[x.effect.Runner()]
	if !ok {
		return fmt.Errorf("there is no runner %s under kubernetes.runners in docket.yaml any more", x.effect.Runner())
	}
	id := strings.ToLower(rand.Text()[:8])
	parts := slices.Collect(slices.Chunk(wrap(receiptKey(x.keys[0], x.name, id), parcel), partSize))
	if len(parts) > maxParts {
		return fmt.Errorf("its input, files and workspace are about %d MB when compressed, and a Job can be sent %d; "+
			"have the script fetch what is large, or give the step runner: local", len(parts), maxParts)
	}
	manifest := x.manifest(pod, id, len(parts))
	err := x.api.patiently(ctx, http.MethodPost, jobs, manifest, &x.job)
	if is(err, http.StatusConflict) { // it is ours if only the reply was lost
		var found job
		if x.api.get(ctx, jobs+x.name, &found) == nil && found.Metadata.Annotations[nonce] == id {
			x.job, err = found, nil
		}
	}
	if err != nil {
		return err
	}

	for i, part := range parts {
		secret := object{"immutable": true, "data": object{partName(i): part}, "metadata": object{
			"name": x.secretName(id, i), "labels": x.labels(),
			"ownerReferences": []object{{"apiVersion": "batch/v1", "kind": "Job", "name": x.name, "uid": x.job.Metadata.UID}},
		}}
		err := x.api.patiently(ctx, http.MethodPost, secrets, secret, nil)
		if err != nil && !is(err, http.StatusConflict) {
			return err
		}
	}

	// Once this has been sent the step may be running, so from here on only a
	// refusal of the first try is a failure.
	loose, tries := object{"metadata": object{"annotations": object{undelivered: nil}}, "spec": object{"suspend": false}}, 0
	unbounded := retry.Policy{First: policy.First, Longest: policy.Longest}
	err = unbounded.Do(ctx, passing, func() error {
		tries++
		return x.api.call(ctx, http.MethodPatch, jobs+x.name, loose, nil)
	})
	if err != nil && tries == 1 && ctx.Err() == nil {
		return err
	}
	x.log.Info("started a Job", zap.String("job", x.name), zap.String("step", x.effect.Step))
	return nil
}

func partName(i int) string { return "part-" + strconv.Itoa(i) }

func (x *jobEffect) secretName(id string, i int) string { return fmt.Sprint(x.name, "-", id, "-", i) }

func (x *jobEffect) labels() object {
	return object{managedBy: "docket", runLabel: x.effect.Run, "docket/playbook": labelValue(x.effect.Playbook.Name)}
}

func labelValue(name string) string {
	const most = 63
	return strings.Trim(name[:min(len(name), most)], "-_.")
}

func (x *jobEffect) manifest(r config.Runner, id string, parts int) object {
	e := x.effect
	spec := object{
		"suspend": true, "backoffLimit": 0, "podReplacementPolicy": "Failed", "ttlSecondsAfterFinished": int(keepUnread / time.Second),
		"template": object{
			"metadata": object{"labels": x.labels(), "annotations": object{
				"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true",
			}},
			"spec": x.podSpec(r, id, parts),
		},
	}
	if e.Timeout > 0 {
		spec["activeDeadlineSeconds"] = int((x.config.StartTimeout + e.Within + e.Timeout + margin) / time.Second)
	}
	return object{"apiVersion": "batch/v1", "kind": "Job", "spec": spec, "metadata": object{
		"name": x.name, "labels": x.labels(),
		"annotations": object{nonce: id, undelivered: "true", "docket/step": e.Step},
	}}
}

// podSpec meets the "restricted" Pod Security Standard, unless r asks for root.
func (x *jobEffect) podSpec(r config.Runner, id string, parts int) object {
	var sources, pullSecrets, install []object
	for i := range parts {
		sources = append(sources, object{"secret": object{"name": x.secretName(id, i)}})
	}
	for _, name := range r.ImagePullSecrets {
		pullSecrets = append(pullSecrets, object{"name": name})
	}
	container := func(name, image string, command []string, mounts ...object) object {
		return object{
			"name": name, "image": image, "command": command, "volumeMounts": mounts,
			"resources":       object{"requests": r.Requests, "limits": r.Limits},
			"securityContext": object{"allowPrivilegeEscalation": false, "capabilities": object{"drop": []string{"ALL"}}},
		}
	}
	program := "docket"
	if image := x.config.DocketImage; image != "" && image != r.Image {
		program = binDir + "/docket"
		install = append(install, container("install", image, []string{"docket", "job", "install", program}, object{"name": "bin", "mountPath": binDir}))
	}
	step := container(stepContainer, r.Image, []string{program, "job", "run", parcelDir},
		object{"name": "bin", "mountPath": binDir, "readOnly": true},
		object{"name": "parcel", "mountPath": parcelDir, "readOnly": true},
		object{"name": "tmp", "mountPath": tmpDir})
	step["env"] = []object{{"name": "TMPDIR", "value": tmpDir}}

	return object{
		"restartPolicy": "Never", "terminationGracePeriodSeconds": 10, "enableServiceLinks": false,
		"serviceAccountName": r.ServiceAccount, "automountServiceAccountToken": r.ServiceAccount != "",
		"imagePullSecrets": pullSecrets, "nodeSelector": r.NodeSelector,
		"securityContext": object{"runAsUser": r.RunAsUser, "runAsNonRoot": r.RunAsUser != 0, "seccompProfile": object{"type": "RuntimeDefault"}},
		"initContainers":  install, "containers": []object{step},
		"volumes": []object{
			{"name": "bin", "emptyDir": object{}},
			{"name": "tmp", "emptyDir": object{}},
			{"name": "parcel", "projected": object{"sources": sources}},
		},
	}
}
