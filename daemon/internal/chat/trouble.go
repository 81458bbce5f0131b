package chat

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"time"

	"go.uber.org/zap"

	"docket/daemon/config"
	"docket/daemon/internal/chat/account"
	"docket/internal/retry"
	"docket/teams"
)

const (
	// longestPause is between two tries in a chat that docket has no access to.
	longestPause = 5 * time.Minute
	// alertMemory is how long an alert is not repeated by a docket that keeps restarting.
	alertMemory = 7 * 24 * time.Hour
)

// reporter deals with the requests to Teams that fail.
type reporter struct {
	log    *zap.Logger
	cfg    *config.Teams
	notify func(string) // posts on the home ticket, unless the same text is there
}

// report logs an error, and says on the home ticket, once, what only a person can
// put right. The chat is a configured one, what else a step addresses, or empty.
func (r reporter) report(ctx context.Context, chat string, err error) {
	if ctx.Err() != nil {
		return
	}
	r.log.Warn("a request to Teams failed", zap.String("chat", chat), zap.Error(err))
	switch _, configured := r.cfg.Chats[chat]; {
	case errors.Is(err, teams.ErrSignIn):
		since, why := "", err.Error() // the date tells this expiry from the next
		if file, err := os.Stat(r.cfg.TokenFile); err == nil {
			since = " (last renewed " + file.ModTime().UTC().Format(time.DateTime) + " UTC)"
		}
		if _, refused := errors.AsType[*teams.Error](err); refused {
			why = "Microsoft does not accept the sign-in; run docket login teams"
		}
		r.notify(fmt.Sprintf("docket cannot use Teams%s: %s. "+
			"Tickets work as before, and docket needs no restart afterwards.", since, why))
	case errors.Is(err, teams.ErrNoAccess) && configured:
		r.notify(fmt.Sprintf("docket cannot use the Teams chat %s: %s. It keeps trying. "+
			"Check teams.chats.%[1]s, and that the app has its permissions.", chat, teams.ErrNoAccess))
	}
}

// persist calls try until it succeeds, a post is turned down for good, or ctx ends.
func (r reporter) persist(ctx context.Context, chat string, try func() error) {
	for failures := 1; ctx.Err() == nil; failures++ {
		err := try()
		if err != nil {
			r.report(ctx, chat, err)
		}
		if err == nil || hopeless(err) {
			return
		}
		_ = retry.Sleep(ctx, pauseAfter(failures, err)) // the loop looks at ctx
	}
}

func pauseAfter(failures int, err error) time.Duration {
	if errors.Is(err, teams.ErrNoAccess) {
		return min(retry.Delay(failures)*time.Duration(failures), longestPause)
	}
	return retry.Delay(failures)
}

// wholeChat reports whether an error concerns all of a chat, and not one request.
func wholeChat(err error) bool {
	return errors.Is(err, teams.ErrSignIn) || errors.Is(err, teams.ErrNoAccess)
}

// hopeless reports whether Graph itself has turned down one request for a reason that will not pass.
func hopeless(err error) bool {
	reply, refused := errors.AsType[*teams.Error](err)
	return refused && reply.Code != "" && !teams.Transient(err) && !wholeChat(err)
}

// ReportToken says in the chat for alerts that ClickUp has turned the token down,
// unless that has been said of this token. It needs nothing of ClickUp.
func ReportToken(ctx context.Context, cfg *config.Config, a *account.Account, host string) error {
	// The ref is for all to see, so it must not help to guess the token.
	mac := hmac.New(sha256.New, []byte(cfg.Key))
	mac.Write([]byte(cfg.ClickUp.Token))
	p := account.Post{
		In: cfg.Teams.Chats[cfg.Teams.Alerts], Since: time.Now().Add(-alertMemory),
		Footer: account.Named(account.RefOf("token", string(mac.Sum(nil)))),
		Body: teams.Text("⚠ ClickUp does not accept the token of the docket on " + host +
			", so it answers no command and advances no run. " +
			"Set clickup.token to a new one and restart it: it then goes on where it was."),
	}
	return retry.Background.Do(ctx, teams.Transient, func() error {
		_, _, err := a.Send(ctx, p)
		return err
	})
}
