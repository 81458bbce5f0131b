package files

import (
	"context"

	"docket/playbooks/run"
)

// StoreAgain makes another try at what could not be stored with a result, and returns the
// result as it then is. It is for a host that has not told the run of that result yet.
func (k Keeper) StoreAgain(ctx context.Context, result run.Result) run.Result {
	left, fault := k.Pending.find(result.Key), result.FileFault
	if left == nil || fault == nil || fault.Kind != run.FilesUnstored && fault.Kind != run.LogUnstored {
		return result
	}
	result.FileFault = nil
	k.store(ctx, left, &result)
	return result
}
