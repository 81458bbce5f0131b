package sandbox

import (
	"bytes"
	"io/fs"
)

// Remedy says how a machine that allows only l can get the best level. It is empty if l
// leaves nothing open. proc is that machine's /proc, and program the path of docket.
func (l Level) Remedy(proc fs.FS, program string) string {
	read := func(name string) string {
		data, _ := fs.ReadFile(proc, name) // a kernel lacks the file if it lacks the rule
		return string(bytes.TrimSpace(data))
	}
	// A container sees the host's rule, but is held back by a profile of its own.
	profile := read("self/attr/apparmor/current")
	unconfined := profile == "" || profile == "unconfined"
	switch {
	case l.Mounts && (l.Users || l.Landlock > 0):
		return ""
	case l.Mounts:
		return "run docket as a user other than root, or add landlock to the kernel's lsm= option"
	case unconfined && read("sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces here, as Ubuntu does from 24.04; to allow them to docket, write " +
			"'abi <abi/4.0>, profile docket " + program + " flags=(unconfined) { userns, }' " +
			"to /etc/apparmor.d/docket, and run apparmor_parser -r on that file"
	case read("sys/kernel/unprivileged_userns_clone") == "0":
		return "allow user namespaces, with sysctl kernel.unprivileged_userns_clone=1"
	case read("sys/user/max_user_namespaces") == "0":
		return "allow user namespaces, with sysctl user.max_user_namespaces=10000"
	}
	return "run docket on Linux 5.12 or later, where it may make user namespaces and mount in them; " +
		"a container's default profile forbids that, and so can a systemd unit's RestrictNamespaces"
}
