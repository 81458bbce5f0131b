package sandbox

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestTheKernelsNumbers(t *testing.T) {
	for i, pair := range [][2]int{
		{sysOpenTree, unix.SYS_OPEN_TREE}, {sysMoveMount, unix.SYS_MOVE_MOUNT},
		{sysMountSetattr, unix.SYS_MOUNT_SETATTR}, {sysLandlockCreate, unix.SYS_LANDLOCK_CREATE_RULESET},
		{sysLandlockAddRule, unix.SYS_LANDLOCK_ADD_RULE}, {sysLandlockRestrictSelf, unix.SYS_LANDLOCK_RESTRICT_SELF},

		{openPath, unix.O_PATH}, {atCurrentDir, unix.AT_FDCWD}, {atEmptyPath, unix.AT_EMPTY_PATH},
		{atRecursive, unix.AT_RECURSIVE}, {openTreeClone, unix.OPEN_TREE_CLONE},
		{moveFromEmpty, unix.MOVE_MOUNT_F_EMPTY_PATH}, {mountReadOnly, unix.MOUNT_ATTR_RDONLY},
		{mountNoDevices, unix.MOUNT_ATTR_NODEV}, {setNoNewPrivs, unix.PR_SET_NO_NEW_PRIVS},
		{capabilitiesV3, unix.LINUX_CAPABILITY_VERSION_3}, {landlockVersion, unix.LANDLOCK_CREATE_RULESET_VERSION},
		{landlockBeneath, unix.LANDLOCK_RULE_PATH_BENEATH},

		{capReadSearch, unix.CAP_DAC_READ_SEARCH}, {capModule, unix.CAP_SYS_MODULE}, {capRawIO, unix.CAP_SYS_RAWIO},
		{capPtrace, unix.CAP_SYS_PTRACE}, {capAdmin, unix.CAP_SYS_ADMIN}, {capMknod, unix.CAP_MKNOD},
		{capPerfmon, unix.CAP_PERFMON}, {capBPF, unix.CAP_BPF}, {capCheckpoint, unix.CAP_CHECKPOINT_RESTORE},

		{writeFile, unix.LANDLOCK_ACCESS_FS_WRITE_FILE}, {readFile, unix.LANDLOCK_ACCESS_FS_READ_FILE},
		{removeDir, unix.LANDLOCK_ACCESS_FS_REMOVE_DIR}, {removeFile, unix.LANDLOCK_ACCESS_FS_REMOVE_FILE},
		{makeChar, unix.LANDLOCK_ACCESS_FS_MAKE_CHAR}, {makeDir, unix.LANDLOCK_ACCESS_FS_MAKE_DIR},
		{makeRegular, unix.LANDLOCK_ACCESS_FS_MAKE_REG}, {makeSocket, unix.LANDLOCK_ACCESS_FS_MAKE_SOCK},
		{makeFIFO, unix.LANDLOCK_ACCESS_FS_MAKE_FIFO}, {makeBlock, unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK},
		{makeLink, unix.LANDLOCK_ACCESS_FS_MAKE_SYM}, {refer, unix.LANDLOCK_ACCESS_FS_REFER},
		{truncate, unix.LANDLOCK_ACCESS_FS_TRUNCATE},
	} {
		if pair[0] != pair[1] {
			t.Errorf("number %d is %#x, and the kernel's is %#x", i, pair[0], pair[1])
		}
	}
}
