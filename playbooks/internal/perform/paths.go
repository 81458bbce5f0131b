package perform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"docket/playbooks/internal/perform/sandbox"
)

// allowSharedMemory lets a read-only program that starts in dir write to /dev/shm, where
// semaphores are kept. With mounts it gets one of its own, and with Landlock alone the
// machine's. It gets neither if docket has files there, which would be covered or laid open.
func allowSharedMemory(p *sandbox.Policy, dir string) {
	there := func(path string) bool { return strings.HasPrefix(path+"/", sandbox.SharedMemory+"/") }
	ours := append(resolve([]string{dir, p.Scratch}), p.Hide...)
	exists := slices.Contains(resolve([]string{sandbox.SharedMemory}), sandbox.SharedMemory)
	p.SharedMemory = p.ReadOnly && exists && !slices.ContainsFunc(ours, there)
}

// resolve returns the files and folders that paths lead to now. It leaves out
// those that do not exist, and devices and pipes, which store nothing.
func resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
			found = append(found, path)
		}
	}
	return found
}
