package supervisor

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// Self names the running binary, even if its file has been replaced or deleted.
func Self() (string, error) { return "/proc/self/exe", nil }

const setChildSubreaper = 36 // an option of prctl

// adopt makes this process the parent of every orphan below it, and returns how
// to start the program.
func adopt() (*syscall.SysProcAttr, error) {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0); errno != 0 {
		return nil, errno
	}
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, nil
}

// awaitStrays has nothing to wait for: with no child left, there is no descendant.
func awaitStrays(int) {}

// signalTree signals every descendant of this process, parents first.
func signalTree(_ int, sig syscall.Signal) {
	children, self := processTree(), os.Getpid()
	children[self] = slices.Compact(slices.Sorted(slices.Values(append(children[self], ownChildren()...))))
	for queue := []int{self}; len(queue) > 0; queue = queue[1:] {
		for _, pid := range children[queue[0]] {
			_ = syscall.Kill(pid, sig)
			queue = append(queue, pid)
		}
	}
}

// ownChildren also finds those that /proc does not list. Under hidepid, which systemd's
// ProtectProc sets, that is any process which guards its memory, as ssh-agent does. Each
// becomes a child of this one once its parent is gone.
func ownChildren() (pids []int) {
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		list, _ := os.ReadFile("/proc/self/task/" + thread.Name() + "/children")
		for field := range bytes.FieldsSeq(list) {
			if pid, err := strconv.Atoi(string(field)); err == nil && pid > 0 {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// processTree returns the children of every process that /proc lists.
func processTree() map[int][]int {
	children := make(map[int][]int)
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent …", and the name can hold anything.
		stat, _ := os.ReadFile("/proc/" + e.Name() + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) < 2 {
			continue
		}
		if parent, err := strconv.Atoi(string(fields[1])); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}
