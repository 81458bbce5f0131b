package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap/zapcore"

	"docket/internal/text"
	"docket/playbooks"
	"docket/playbooks/run"
)

// ExitUnstarted is the status of a Job's container that has not started its step.
const ExitUnstarted = 78

// By default a kubelet starts a new log file at 10 MiB, and serves only that one.
// With base64, the largest receipt, all activities and all samples stay below it.
const (
	maxChanges    = 5 << 20
	maxActivities = 1 << 20
	activityPause = 2 * time.Second
)

// Perform is the program of a Job. It performs the parcel in dir, and writes the
// receipt to log. After an error, the step has not started.
func Perform(ctx context.Context, dir string, log io.Writer) error {
	k, parcel, err := readParcel(dir)
	if err != nil {
		return fmt.Errorf("cannot read the parcel in %s: %w", dir, err)
	}
	log = zapcore.Lock(zapcore.AddSync(log))
	var told time.Time
	written := 0
	tell := func(a run.Activity) {
		if time.Since(told) < activityPause || written > maxActivities {
			return
		}
		a.Detail = text.Bytes.Head(a.Detail, 4000)
		message, _ := json.Marshal(a) // strings always encode
		n, _ := io.WriteString(log, seal(k, activityKind, message))
		told, written = time.Now(), written+n
	}
	samples, stop := sample(k, log)
	visit := playbooks.Visit{Environ: os.Environ(), Hide: []string{dir}, Tell: tell, Print: samples, Limit: maxChanges}
	receipt, err := playbooks.Unpack(ctx, parcel, visit)
	stop()
	if err != nil {
		return err
	}
	// If this fails, the daemon finds no receipt, and knows that it does not know.
	_, _ = io.WriteString(log, "The step has ended. Its result is encrypted here, and shown on its ticket.\n"+seal(k, receiptKind, receipt))
	return nil
}

func readParcel(dir string) (key, []byte, error) {
	var data []byte
	for i := 0; ; i++ {
		part, err := os.ReadFile(filepath.Join(dir, partName(i)))
		if errors.Is(err, fs.ErrNotExist) && i > 0 {
			return unwrap(data)
		} else if err != nil {
			return key{}, nil, err
		}
		data = append(data, part...)
	}
}

// Install copies the running binary to path, for a container whose image lacks it.
func Install(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	from, err := os.Open(self)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
