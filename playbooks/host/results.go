package host

import (
	"context"
	"slices"

	"docket/playbooks/run"
)

// Gather returns signals with the results that follow each other for one run as one
// [run.Results], so that they can share a record.
func Gather(signals []Signal) (gathered []Signal) {
	for _, s := range signals {
		result, ok := s.Signal.(run.Result)
		if !ok {
			gathered = append(gathered, s)
			continue
		}
		var before run.Results
		if last := len(gathered) - 1; last >= 0 && gathered[last].Run == s.Run {
			if before, ok = gathered[last].Signal.(run.Results); ok {
				gathered = gathered[:last]
			}
		}
		gathered = append(gathered, Signal{s.Run, append(before, result)})
	}
	return gathered
}

// hearResults lets the steps that have done their work side by side share a record. Every
// other result gets its own, and so does each step of a run that posts a comment for each.
func (h *Host) hearResults(ctx context.Context, r *Run, results run.Results) error {
	alone := func(result run.Result) bool {
		return r.Progress == run.Append || !slices.ContainsFunc(r.Steps, func(s run.Step) bool {
			return s.Effect == result.Key && s.Cursor.Stage == run.StageAct
		})
	}
	for len(results) > 0 {
		n := slices.IndexFunc(results, alone)
		if n < 0 {
			n = len(results)
		}
		var sig run.Signal = results[:n]
		if n <= 1 {
			sig, n = results[0], 1
		}
		if err := h.signal(ctx, r, sig); err != nil {
			return err
		}
		results = results[n:]
	}
	return nil
}

// ends reports whether a signal holds the result of the effect with a key.
func ends(sig run.Signal, key string) bool {
	switch sig := sig.(type) {
	case run.Result:
		return sig.Key == key
	case run.Results:
		return slices.ContainsFunc(sig, func(r run.Result) bool { return r.Key == key })
	}
	return false
}
