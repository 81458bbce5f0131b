package config

import (
	"cmp"
	"time"

	"docket/internal/lazy"
	"docket/playbooks/run"
	"docket/playbooks/strict"
)

// ServiceAccountDir is where a pod finds its way into the cluster's API.
const ServiceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Kubernetes says where and how steps run as Jobs.
type Kubernetes struct {
	Kubeconfig   string // a path; empty means the service account of docket's own pod
	Context      string // empty means the kubeconfig's current one
	Namespace    string
	DocketImage  string // if set, the steps' images get docket's binary from it
	StartTimeout time.Duration
	Runners      map[string]Runner // by the name that steps use
}

// Runner is the pod that a step gets.
type Runner struct {
	Image            string
	Requests, Limits map[string]string
	ServiceAccount   string // empty means no access to the cluster's API
	ImagePullSecrets []string
	NodeSelector     map[string]string
	RunAsUser        int
}

type kubernetesSection struct {
	Kubeconfig   text                     `yaml:"kubeconfig"`
	Context      text                     `yaml:"context"`
	Namespace    text                     `yaml:"namespace,required" help:"Jobs need one of their own, such as docket-jobs."`
	DocketImage  text                     `yaml:"docketImage"`
	StartTimeout duration                 `yaml:"startTimeout" min:"1s"`
	Runners      map[string]runnerSection `yaml:"runners"`

	runnerSection `yaml:",inline"`
}

type runnerSection struct {
	Image     text `yaml:"image"`
	Resources *struct {
		Requests map[string]text `yaml:"requests"`
		Limits   map[string]text `yaml:"limits"`
	} `yaml:"resources"`
	ServiceAccount   text              `yaml:"serviceAccount"`
	ImagePullSecrets []text            `yaml:"imagePullSecrets"`
	NodeSelector     map[string]string `yaml:"nodeSelector"`
	RunAsUser        number            `yaml:"runAsUser" min:"0" max:"2147483647"`
}

var (
	objectName = lazy.Regexp(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
	imageName  = lazy.Regexp(`^\w[\w.-]*(:\d+)?(/[\w.-]+)*(:[\w.-]+)?(@\w+:\w+)?$`)
	quantity   = lazy.Regexp(`^(\d+\.?\d*|\.\d+)([KMGTPE]i|[mkMGTPE]|[eE]\d+)?$`)
)

func (l *loader) kubernetes(n *strict.Node, f *kubernetesSection) *Kubernetes {
	if f == nil {
		return nil
	}
	k := &Kubernetes{Context: f.Context.Value, StartTimeout: 10 * time.Minute}
	k.Namespace, k.DocketImage = l.object(f.Namespace), l.image(f.DocketImage)
	set(l, &k.StartTimeout, f.StartTimeout)
	// A step on this machine that could read these could start any Job.
	if l.hide(ServiceAccountDir); l.known(f.Kubeconfig.Pos) {
		k.Kubeconfig = l.beside(f.Kubeconfig.Value)
		l.hide(k.Kubeconfig)
	} else if f.Context.Set() && !f.Kubeconfig.Set() {
		l.Faults.Errorf(f.Context.Pos, "a context is part of a kubeconfig; add kubeconfig: PATH, or remove this")
	}
	if !f.Image.Set() && !f.DocketImage.Set() {
		l.Faults.Errorf(n.Pos, "steps need an image to run in; add image: with docket's own, or one that is built on it")
	}

	const docketUser = 10001
	base := l.runner(Runner{Image: k.DocketImage, RunAsUser: docketUser}, f.runnerSection)
	k.Runners = map[string]Runner{run.KubernetesRunner: base}
	if f.Runners == nil {
		return k
	}
	for _, p := range n.Get("runners").Pairs {
		name := p.Key.Text
		if l.checkName(p.Key, name); name == run.KubernetesRunner || name == run.LocalRunner {
			l.Faults.Errorf(p.Key.Pos, "the runner %s is built in; give this one another name", name)
		}
		k.Runners[name] = l.runner(base, f.Runners[name])
	}
	return k
}

// runner returns r with what f sets. Each key replaces the whole of r's.
func (l *loader) runner(r Runner, f runnerSection) Runner {
	r.Image = cmp.Or(l.image(f.Image), r.Image)
	if f.ServiceAccount.Set() {
		r.ServiceAccount = ""
		if f.ServiceAccount.Value != "" {
			r.ServiceAccount = l.object(f.ServiceAccount)
		}
	}
	set(l, &r.RunAsUser, f.RunAsUser)
	if f.Resources != nil {
		r.Requests, r.Limits = l.quantities(f.Resources.Requests), l.quantities(f.Resources.Limits)
	}
	if f.NodeSelector != nil {
		r.NodeSelector = f.NodeSelector
	}
	if f.ImagePullSecrets != nil {
		r.ImagePullSecrets = nil
	}
	for _, name := range f.ImagePullSecrets {
		r.ImagePullSecrets = append(r.ImagePullSecrets, l.object(name))
	}
	return r
}

func (l *loader) object(t text) string {
	if l.known(t.Pos) && !objectName.MatchString(t.Value) {
		l.Faults.Errorf(t.Pos, "a name in Kubernetes has only a to z, digits and -, as in docket-jobs")
	}
	return t.Value
}

func (l *loader) image(t text) string {
	if l.known(t.Pos) && !imageName.MatchString(t.Value) {
		l.Faults.Errorf(t.Pos, "this cannot name an image; write it like registry.example.com/docket:v1.2.3")
	}
	return t.Value
}

func (l *loader) quantities(given map[string]text) map[string]string {
	amounts := map[string]string{}
	for name, t := range given {
		if amounts[name] = t.Value; l.known(t.Pos) && !quantity.MatchString(t.Value) {
			l.Faults.Errorf(t.Pos, "this is not an amount that Kubernetes knows; write it like 2 or 500m for cpu, and 512Mi or 4Gi for memory")
		}
	}
	return amounts
}
