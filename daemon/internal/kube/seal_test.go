package kube

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"docket/daemon/config"
	"docket/playbooks/run"
)

func TestOnlyAJobsOwnWholeReceiptCounts(t *testing.T) {
	k := receiptKey("secret", "dk-1", "a")
	line := seal(k, receiptKind, []byte("done"))
	if got := unseal(k, receiptKind, []byte("noise\n"+line+seal(k, activityKind, []byte("busy")))); string(got) != "done" {
		t.Errorf("the receipt reads %q", got)
	}
	for name, log := range map[string]string{
		"cut short":        line[:len(line)-9],
		"an earlier Job's": seal(receiptKey("secret", "dk-1", "b"), receiptKind, []byte("done")),
		"another docket's": seal(receiptKey("other", "dk-1", "a"), receiptKind, []byte("done")),
		"an activity":      strings.Replace(seal(k, activityKind, []byte("done")), activityKind, receiptKind, 1),
	} {
		if got := unseal(k, receiptKind, []byte(log)); got != nil {
			t.Errorf("%s reads as %q", name, got)
		}
	}
}

func TestTheLongestLogIsNotRotated(t *testing.T) {
	const rotation, logTail = 10 << 20, 64 << 10
	noise := make([]byte, maxChanges+run.MaxOutput+logTail)
	rand.Read(noise)
	receipt, _ := json.Marshal(noise)
	if n := len(seal(key{}, receiptKind, receipt)) + maxActivities; n > rotation*99/100 { // the runtime adds a little to each line
		t.Errorf("a log can have %d bytes", n)
	}
}

func TestAParcelThatIsNotUnderstoodIsNotStarted(t *testing.T) {
	for says, data := range map[string][]byte{
		"another version":        wrap(key{}, []byte(`{"Effect": {"Script": {"Argv": ["true"]}, "NewLimit": 1}}`)),
		"cannot read the parcel": wrap(key{}, []byte(`{"Effect": {"Script": {"Argv": ["true"]}}}`))[:50],
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, partName(0)), data, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Perform(t.Context(), dir, io.Discard); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("Perform = %v, want %s", err, says)
		}
	}
}

func TestAParcelThatIsTooLargeMakesNoRequest(t *testing.T) {
	parcel := make([]byte, maxParts*partSize)
	rand.Read(parcel)
	r := &Runner{keys: []string{"secret"}, config: &config.Kubernetes{Runners: map[string]config.Runner{"big": {}}}}
	x := &jobEffect{Runner: r, effect: run.Effect{Script: &run.Script{Runner: "big"}}}
	if err := x.submit(t.Context(), parcel); err == nil || !strings.Contains(err.Error(), "about 17 MB") {
		t.Errorf("submit = %v", err)
	}
}
