package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"

	"docket/cmd/docket/internal/validate"
	"docket/daemon/config"
	"docket/playbooks"
	"docket/playbooks/strict"
)

func (e *exam) config(context.Context) {
	cfg, err := config.Load(e.Config)
	if faults, _ := errors.AsType[strict.Faults](err); e.faults(faults) {
		return
	}
	e.cfg, e.redact = cfg, playbooks.NewRedactor(cfg.Sensitive()...)
	e.ok("%s has no faults", e.Config)
	for _, path := range cfg.Hidden() {
		const others = 0o004
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&others == 0 {
			continue
		}
		if data, _ := os.ReadFile(path); e.redact.String(string(data)) != string(data) {
			e.warn(path+" holds a secret, and its mode lets every user read it", "chmod 600 "+path)
		}
	}
}

func (e *exam) sandbox(context.Context) {
	name, err := playbooks.Sandbox()
	switch fix := playbooks.SandboxRemedy(); {
	case err != nil:
		e.warn(fmt.Sprintf("there is none (%v), so read-only is not enforced and steps can read the config", err), fix)
	case fix != "":
		e.warn("the sandbox is weaker than it could be: steps are confined by "+name, fix)
	default:
		e.ok("steps are confined by %s", name)
	}
}

func (e *exam) programs(context.Context) {
	before := len(e.Findings)
	if _, err := exec.LookPath("sh"); err != nil {
		e.fail("sh is not on the PATH, so no script can run", "install a POSIX shell, or correct PATH")
	}
	if _, err := exec.LookPath("git"); err != nil {
		e.warn("git is not on the PATH, so a playbook with a workspace fails", "install git")
	}
	if err := unix.Access(os.TempDir(), unix.W_OK|unix.X_OK); err != nil {
		e.fail(fmt.Sprintf("steps cannot use the temporary folder %s (%v)", os.TempDir(), err), "set TMPDIR to a folder that this user may write to")
	}
	if len(e.Findings) == before {
		e.ok("sh and git are there, and the temporary folder is writable")
	}
}

func (e *exam) playbooks(context.Context) {
	report := validate.Check(e.Config, true, nil)
	e.files = slices.DeleteFunc(report.Playbooks, func(f validate.File) bool { return f.Playbook == nil })
	var names []string
	for _, f := range e.files {
		names = append(names, f.Playbook.Ref().Name+" "+f.Playbook.Ref().Version)
	}
	if len(names) > 0 {
		e.ok("%s", some(names))
	}
	// What is wrong with the machine has checks of its own.
	e.faults(slices.DeleteFunc(report.Faults, func(f strict.Fault) bool { return f.File == "docket" }))
}
