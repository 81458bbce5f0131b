package supervisor

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
)

var errNotOnPath = errors.New("it is not on the PATH; install it, or give its path")

// start starts p in a process group of its own, so that its "kill 0" spares the supervisor.
func start(p Program) (pid int, fault string) {
	attr, err := adopt()
	if err != nil {
		return 0, "cannot watch over the step's processes: " + err.Error()
	}
	if err := syscall.Chdir(p.Dir); err != nil {
		return 0, "cannot enter the folder " + p.Dir + ": " + err.Error()
	}
	file, err := lookPath(p)
	if err == nil {
		pid, err = syscall.ForkExec(file, p.Argv, &syscall.ProcAttr{Env: p.Env, Files: []uintptr{0, 1, 2}, Sys: attr})
	}
	if err != nil {
		return 0, "cannot run " + p.Argv[0] + ": " + explain(file, err)
	}
	return pid, ""
}

// lookPath finds the program as a shell would, on its own PATH. If that names a relative
// folder, the playbook has asked for it.
func lookPath(p Program) (string, error) {
	name := p.Argv[0]
	if dir, _ := path.Split(name); dir != "" {
		if err := executable(name); err != nil {
			return "", err
		}
		return name, nil
	}
	var dirs [][]byte
	for _, v := range p.Env {
		if own, ok := bytes.CutPrefix([]byte(v), []byte("PATH=")); ok {
			all := bytes.TrimSuffix([]byte(string(own)+":"+p.Path), []byte(":"))
			dirs = bytes.Split(all, []byte(":"))
		}
	}
	for _, dir := range dirs {
		if file := path.Join(string(dir), name); executable(file) == nil {
			return file, nil
		}
	}
	return "", errNotOnPath
}

func executable(file string) error {
	const mayExecute = 1
	switch info, err := os.Stat(file); {
	case err != nil:
		return err
	case info.IsDir():
		return syscall.EISDIR
	}
	return syscall.Access(file, mayExecute)
}

// explain words the failure to start a program, which was found if file is set.
func explain(file string, err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist) && file == "":
		return "there is no such file; if the playbook lists files, it must be among them"
	case errors.Is(err, fs.ErrNotExist):
		return "the interpreter on its #! line is missing, or the file has Windows line endings"
	case errors.Is(err, fs.ErrPermission):
		return "permission denied; make it executable with chmod +x, and see that its folder is not mounted noexec"
	case errors.Is(err, syscall.ENOEXEC):
		return "it is not a program for this machine; a script needs a first line such as #!/bin/sh"
	case errors.Is(err, syscall.E2BIG):
		return "its arguments or environment are too large; pass large values on stdin, with input.from"
	}
	return err.Error()
}
