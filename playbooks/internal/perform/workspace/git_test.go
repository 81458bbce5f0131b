package workspace

import "testing"

func TestGitErrorNamesWhatSSHSaid(t *testing.T) {
	err := &GitError{Command: "fetch", Log: "Warning: a new host.\r\ngit@example.com: Permission denied (publickey).\r\n" +
		"fatal: Could not read from remote repository.\n\nPlease make sure you have the correct access rights\n"}
	if got := err.Error(); got != "git fetch: git@example.com: Permission denied (publickey)." {
		t.Error(got)
	}
}
