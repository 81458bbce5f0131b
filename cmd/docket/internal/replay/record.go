package replay

import (
	"context"
	"fmt"

	"docket/daemon"
	"docket/playbooks"
)

// Record returns a ticket's run with a number, or its latest, as a test case. Remarks say
// where that may not be exact.
func Record(
	ctx context.Context, o daemon.Options, ticket string, number int, confidential bool,
) (_ playbooks.TestCase, remarks []string, _ error) {
	var none playbooks.TestCase
	reader, err := daemon.NewReader(ctx, o)
	if err != nil {
		return none, nil, err
	}
	past, err := reader.PastRun(ctx, ticket, number)
	switch {
	case err != nil:
		return none, nil, err
	case past.Run.Confidential && !confidential:
		return none, nil, fmt.Errorf("run %d is confidential, and its case would show its outputs to all who can read "+
			"the playbook; to print it all the same, add --confidential", past.Run.Number)
	case past.Problem != "":
		return none, nil, unreliable(past)
	}
	ref := past.Run.Playbook
	own, err := reader.Version(ctx, ref)
	if err != nil {
		return none, nil, err
	}
	recording, err := own.Record(ctx, past.PastRun, playOptions(o.Config, reader))
	if recording.AsNow {
		remarks = append(remarks, "The run has not stored what it read of its ticket, so the case starts from the ticket as it is now. "+advice)
	}
	if recording.Doubt != "" {
		remarks = append(remarks, "The case does not go quite as the run did, since "+recording.Doubt+".")
	}
	recording.Case.Remark = fmt.Sprintf("Recorded from a run of %s %s.", ref.Name, ref.Version)
	return recording.Case, remarks, err
}
