package agentix

import (
	"testing"

	"docket/internal/released"
	"docket/playbooks/strict"
)

func TestReleased(t *testing.T) {
	released.Keep(t, released.Keys(t, "pipeline", strict.Schema[file]()))
}
