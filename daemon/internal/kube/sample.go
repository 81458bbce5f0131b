package kube

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

// A running pod passes on what its step prints, so that !log can show it. The pod's log has
// little room for that beside the receipt, so it gets samples, which grow rarer as it fills.
const (
	printedKind = "printed"

	maxPrinted = 512 << 10 // of the pod's log
	maxSample  = 16 << 10  // bytes, before they are compressed
	sampleGap  = "[…]\n"
)

// sampler takes a step's log, and writes it to the pod's as sealed lines.
type sampler struct {
	mu      sync.Mutex
	pending []byte
	skipped bool // something came before pending that was not written
	midLine bool // and its line has not ended
}

// Write keeps the last whole lines. Half a line could hold half a secret, which is not found.
func (s *sampler) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, p...)
	if over := len(s.pending) - maxSample; over > 0 || s.midLine {
		_, rest, ended := bytes.Cut(s.pending[max(over, 0):], []byte("\n"))
		s.pending, s.skipped, s.midLine = append(s.pending[:0], rest...), true, !ended
	}
	return len(p), nil
}

func (s *sampler) take() (sample []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	whole := bytes.LastIndexByte(s.pending, '\n') + 1
	if s.skipped && whole > 0 {
		sample, s.skipped = []byte(sampleGap), false
	}
	sample = append(sample, s.pending[:whole]...)
	s.pending = append(s.pending[:0], s.pending[whole:]...)
	return sample
}

// sample returns a writer whose samples go to log until stop is called.
func sample(k key, log io.Writer) (_ io.Writer, stop func()) {
	var s sampler
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() { s.run(ctx, k, log) })
	return &s, func() {
		cancel()
		running.Wait()
	}
}

func (s *sampler) run(ctx context.Context, k key, log io.Writer) {
	for room := maxPrinted; room > 2*maxSample; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(activityPause / 2 * time.Duration(maxPrinted*maxPrinted/room/room)):
		}
		if sample := s.take(); len(sample) > 0 {
			n, _ := io.WriteString(log, seal(k, printedKind, sample))
			room -= n
		}
	}
}

// printed returns the samples in the log of the Job's pod.
func (x *jobEffect) printed(ctx context.Context, j job) (samples []byte) {
	all, err := x.pods(ctx, j)
	if err != nil || len(all) == 0 {
		return nil
	}
	log, _ := x.readLog(ctx, all[0], "") // It may not have started.
	for line := range bytes.Lines(log) {
		for _, key := range x.keys {
			samples = append(samples, unseal(receiptKey(key, x.name, j.Metadata.Annotations[nonce]), printedKind, line)...)
		}
	}
	return samples
}
