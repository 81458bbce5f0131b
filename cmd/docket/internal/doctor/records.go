package doctor

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"docket/clickup"
	"docket/daemon/config"
	"docket/internal/retry"
	"docket/statebus"
)

// records writes a record as the daemon does, edits it, and reads both back.
func (e *exam) records(ctx context.Context) {
	const blanks, signs = "two  blanks\n\nand an empty line", "✓ Prüfung ⏸\ufe0f 完了 <b>&amp;</b>"
	var slot statebus.Slot
	var read statebus.Entry
	for i, how := range []string{"posted", "edited"} {
		d := statebus.Draft{Text: clickup.Text(blanks + "\n" + signs), Record: statebus.Record{Rank: statebus.Rank{Seq: i + 1}}}
		for range 50 { // as long as that of a real run
			d.Record.Answers = append(d.Record.Answers, rand.Text())
		}
		var err error
		if slot, err = e.survey.Bus.Write(ctx, e.scratch.ID, slot, d); errors.Is(err, statebus.ErrTooLong) {
			e.fail("a record does not fit into a comment", "no setting helps; docket cannot serve this workspace")
			return
		} else if e.failed(err) {
			return
		}
		intact, err := e.eventually(ctx, func() (bool, error) {
			page, err := e.survey.Bus.Read(ctx, e.scratch.ID, slot.Date)
			if i := slices.IndexFunc(page.Entries, func(c statebus.Entry) bool { return c.ID == slot.Comment }); i >= 0 {
				read = page.Entries[i]
			}
			return read.Record != nil && read.Record.Rank == d.Record.Rank && !read.Altered, err
		})
		if e.failed(err) {
			return
		}
		if !intact {
			e.fail("a record that was "+how+" did not come back as it was signed", "turn off any automation that rewrites comments; otherwise docket cannot serve this workspace")
			return
		}
	}
	e.ok("a signed record comes back intact, posted and edited")
	if !strings.Contains(read.Body.String(), blanks) {
		e.note("blanks or empty lines in a comment come back changed; records allow for that")
	}
	if !strings.Contains(read.Body.String(), signs) {
		e.note("accents or symbols in a comment come back changed; records allow for that")
	}
}

// links finds out whether records can stand in the targets of links.
func (e *exam) links(ctx context.Context) {
	survives, err := e.survey.Bus.ProbeLink(retry.Foreground(ctx), e.scratch.Task)
	record := fmt.Sprintf("a link with a record of %d characters", e.cfg.ClickUp.CommentLimit)
	switch inUse := e.cfg.ClickUp.State == config.StateLink; {
	case e.failed(err):
	case survives && inUse:
		e.ok("%s comes back whole, as clickup.state: link needs", record)
	case survives:
		e.Settings["state"] = string(config.StateLink)
		e.ok("%s comes back whole, so clickup.state: link would keep records out of sight", record)
	case inUse:
		e.Settings["state"] = string(config.StateText)
		e.warn(record+" does not come back whole, so docket writes text", "set clickup.state to text")
	default:
		e.ok("%s does not come back whole, and clickup.state is text", record)
	}
}

func (e *exam) attachments(ctx context.Context) {
	data := bytes.Repeat([]byte(rand.Text()), 100)
	blob, err := e.survey.Bus.Attach(ctx, e.scratch.ID, data)
	if err != nil && !clickup.Transient(err) && ctx.Err() == nil {
		e.fail(fmt.Sprintf("ClickUp refuses an upload (%v), so docket cannot publish playbooks or keep large outputs", err),
			"free some of the workspace's storage, and let the token's user attach files")
		return
	} else if e.failed(err) {
		return
	}
	var failure error
	intact, err := e.eventually(ctx, func() (bool, error) {
		var content map[statebus.Blob][]byte
		content, failure = e.survey.Bus.Fetch(ctx, e.scratch.ID, blob)
		return bytes.Equal(content[blob], data), nil
	})
	switch {
	case e.failed(err):
	case intact:
		e.ok("an encrypted attachment comes back intact")
	default:
		e.fail(fmt.Sprintf("an attachment cannot be read back (%v)", failure),
			"let this machine reach ClickUp's attachment host, and turn off private attachment links in the workspace's security settings")
	}
}

const (
	grain        = 100    // of the search for the limit
	longestTried = 50_000 // unless the config asks for more
	leastLimit   = 3000   // that the config takes
)

func (e *exam) commentLimit(ctx context.Context) {
	configured := e.cfg.ClickUp.CommentLimit
	most := max(longestTried, configured)
	limit, err := e.longestComment(ctx, most)
	if e.failed(err) {
		return
	}
	seen := fmt.Sprintf("a comment holds about %d characters", limit)
	if limit == most {
		seen = fmt.Sprintf("a comment holds %d characters or more", limit)
	}
	switch {
	case limit >= configured:
		e.ok("%s, enough for clickup.commentLimit (%d)", seen, configured)
	case limit >= leastLimit:
		// ClickUp may count bytes, of which a card's symbols have several.
		e.Settings["commentLimit"] = strconv.Itoa(max(limit*9/10, leastLimit))
		e.warn(fmt.Sprintf("%s, less than clickup.commentLimit (%d)", seen, configured), "set clickup.commentLimit to "+e.Settings["commentLimit"])
	default:
		e.fail(fmt.Sprintf("%s, and docket needs %d", seen, leastLimit), "no setting helps; docket cannot serve this workspace")
	}
}

// longestComment returns how much of a comment ClickUp takes and keeps.
func (e *exam) longestComment(ctx context.Context, most int) (int, error) {
	var longest clickup.Comment
	fits, refused := 0, most+1
	// The config's own limit may lie between two steps of the search, so it is tried too.
	for _, n := range []int{most, e.cfg.ClickUp.CommentLimit} {
		for ; fits < n && n < refused; n = (fits + refused) / 2 / grain * grain {
			c, err := e.post(ctx, strings.Repeat("x", n-1)) // and the end of the line
			if r, ok := errors.AsType[*clickup.Error](err); ok && (r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge) {
				refused = n
			} else if err != nil {
				return 0, err
			} else {
				fits, longest = n, c
			}
		}
	}
	if fits == 0 {
		return 0, nil
	}
	// It may have been cut off without a word.
	listed, err := e.eventually(ctx, func() (bool, error) {
		page, err := e.survey.Bus.Read(ctx, e.scratch.ID, longest.Date.Add(-time.Millisecond))
		i := slices.IndexFunc(page.Entries, func(c statebus.Entry) bool { return c.ID == longest.ID })
		if i >= 0 {
			fits = min(fits, strings.Count(page.Entries[i].Body.String(), "x")+1)
		}
		return i >= 0, err
	})
	if err == nil && !listed {
		err = fmt.Errorf("ClickUp took a comment of %d characters and does not list it: probe again later", fits)
	}
	return fits, err
}
