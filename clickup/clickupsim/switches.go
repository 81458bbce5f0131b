package clickupsim

import (
	"math/rand/v2"
	"time"
)

// Switches decide what is unknown or disputed about ClickUp. The zero value is
// the answer that is easiest on a client.
type Switches struct {
	// What changes a task's date_updated.
	SilentReplies    bool // a threaded reply does not
	SilentMoves      bool // a move or addition to another list does not
	SilentTags       bool // a tag does not
	SilentFields     bool // a custom field, a link, a dependency or a ticked item does not
	EditsTouch       bool // editing a comment does
	AttachmentsTouch bool // an attachment does
	ReactionsTouch   bool // a reaction does

	// Listing tasks.
	StrictSince  bool // date_updated_gt is >, as in the spec, and not >=
	HomeListOnly bool // list_ids[] does not match a task's other lists
	MaxListIDs   int  // a query that names more lists is refused; 0 means any number
	FreshRows    bool // a lagging index picks and orders the rows, but they show the present
	ShortPages   bool // a page holds fewer than 100 rows, last or not
	NoLastPage   bool // last_page is left out

	// Comments.
	CommentLag         time.Duration // until a new comment is listed
	CursorRepeats      bool          // an older page begins with the cursor's row
	Ties               bool          // two changes to one task can share a millisecond
	TiesOldestFirst    bool          // the order of comments that do
	RandomIDs          bool          // comment ids do not rise
	RepliesNewestFirst bool
	ReplyWithoutID     bool // posting a reply returns {}
	EditsNotify        bool
	OwnCommentsOnly    bool // a token may edit and delete only its user's comments
	MaxComment         int  // characters; 0 means any number
	FoldSpace          bool // runs of blanks become one, and empty lines go
	Decompose          bool // text comes back in NFD, without variation selectors
	CopiesComments     bool // duplicating and merging tasks copies their comments
	MaxLink            int  // characters of a link's target, after which it is cut off; 0 means any number
	DropsFragments     bool // a link's target loses its #fragment

	// The rest.
	OddShapes         bool          // counts as strings, fractional indexes, bare list attributes, runs of several lines
	FailedWritesApply bool          // half of the writes that get a 5xx are applied
	SlidingWindow     bool          // for the rate limit
	RepliesReopened   bool          // the reply to closing a recurring task shows it open again
	NoRetryAfter      bool          // on a 429
	URLLifetime       time.Duration // of an attachment's URL; 0 means for ever

	// Limits of a plan or a token. They are known, so [Unfriendliest] and
	// [DrawSwitches] leave them off.
	StorageFull   bool
	TagsForbidden bool
	FieldWrites   int // allowed ever; 0 means any number
}

// Unfriendliest returns the hardest answer to every open question.
func Unfriendliest() Switches { return chooseSwitches(func() bool { return true }) }

// DrawSwitches answers each open question by the toss of a coin.
func DrawSwitches(r *rand.Rand) Switches {
	return chooseSwitches(func() bool { return r.IntN(2) == 0 })
}

func chooseSwitches(hard func() bool) Switches {
	return Switches{
		SilentReplies: hard(), SilentMoves: hard(), SilentTags: hard(), SilentFields: hard(),
		EditsTouch: hard(), AttachmentsTouch: hard(), ReactionsTouch: hard(),

		StrictSince: hard(), HomeListOnly: hard(), MaxListIDs: when(hard(), 10),
		FreshRows: hard(), ShortPages: hard(), NoLastPage: hard(),

		CommentLag: when(hard(), 5*time.Second), CursorRepeats: hard(), Ties: hard(), TiesOldestFirst: hard(),
		RandomIDs: hard(), RepliesNewestFirst: hard(), ReplyWithoutID: hard(), EditsNotify: hard(),
		OwnCommentsOnly: hard(), MaxComment: when(hard(), 10_000), FoldSpace: hard(), Decompose: hard(),
		CopiesComments: hard(),

		OddShapes: hard(), FailedWritesApply: hard(), SlidingWindow: hard(), NoRetryAfter: hard(),
		URLLifetime: when(hard(), 5*time.Minute), RepliesReopened: hard(),

		MaxLink: when(hard(), 2048), DropsFragments: hard(),
	}
}

// when returns v if on, and otherwise the zero value.
func when[T any](on bool, v T) T {
	if !on {
		var zero T
		return zero
	}
	return v
}
