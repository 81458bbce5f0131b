package statebus

import (
	"errors"

	"go.uber.org/zap"

	"docket/clickup"
)

// Passing reports whether a request may succeed later as it is: ClickUp is in
// trouble, or the token is refused, which concerns every ticket alike.
func Passing(err error) bool {
	return clickup.Transient(err) || errors.Is(err, clickup.ErrToken)
}

// LogPassing returns [Passing] for a retry loop: it logs each failure that it accepts.
func LogPassing(log *zap.Logger) func(error) bool {
	return func(err error) bool {
		if !Passing(err) {
			return false
		}
		log.Warn("a request to ClickUp failed; trying again", zap.Error(err))
		return true
	}
}
