package clickupsim_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup/clickupsim"
)

// touches reports whether an action changes the task's date_updated.
func touches(action func(w *world, comment string)) func(*world) any {
	return func(w *world) any {
		comment := w.ana.Comment(w.task, "first")
		before := w.state().Updated
		time.Sleep(time.Second)
		action(w, comment)
		return w.state().Updated.After(before)
	}
}

func (w *world) sinceLastUpdate() string {
	return fmt.Sprint("GET /team/9001/task?date_updated_gt=", w.state().Updated.UnixMilli())
}

// switchEffects has, for each switch, something to observe and what it is with the switch off and on.
var switchEffects = map[string]struct {
	observe func(*world) any
	off, on any
}{
	"SilentReplies":    {touches(func(w *world, c string) { w.ben.Reply(c, "a") }), true, false},
	"SilentMoves":      {touches(func(w *world, _ string) { w.ben.Move(w.task, w.other) }), true, false},
	"SilentTags":       {touches(func(w *world, _ string) { w.ben.Tag(w.task, "a") }), true, false},
	"SilentFields":     {touches(func(w *world, _ string) { w.ben.SetField(w.task, "Cost", 1) }), true, false},
	"EditsTouch":       {touches(func(w *world, c string) { w.ben.Edit(c, "a") }), false, true},
	"AttachmentsTouch": {touches(func(w *world, _ string) { w.ben.Attach(w.task, "a", nil) }), false, true},
	"ReactionsTouch":   {touches(func(w *world, c string) { w.ben.React(c) }), false, true},

	"StrictSince": {func(w *world) any { return w.names(w.sinceLastUpdate()) }, "Ship it", ""},
	"HomeListOnly": {func(w *world) any {
		w.ben.Share(w.task, w.other)
		return w.names("GET /team/9001/task?list_ids[]=" + w.other)
	}, "Ship it", ""},
	"MaxListIDs": {func(w *world) any {
		return w.send("GET /team/9001/task?"+strings.Repeat("list_ids[]=1&", 11), "").status
	}, 200, 400},
	"FreshRows": {func(w *world) any {
		time.Sleep(time.Hour)
		w.SetFaults(clickupsim.Faults{IndexLag: time.Minute})
		w.ben.Rename(w.task, "Renamed")
		return w.names("GET /team/9001/task")
	}, "Ship it", "Renamed"},
	"ShortPages": {func(w *world) any {
		w.seed(120)
		return len(w.send("GET /team/9001/task", "").Tasks) < 100
	}, false, true},
	"NoLastPage": {func(w *world) any { return w.send("GET /team/9001/task", "").LastPage == nil }, false, true},

	"CommentLag": {func(w *world) any {
		w.post("a")
		soon := len(w.comments(""))
		time.Sleep(5 * time.Second)
		return []int{soon, len(w.comments(""))}
	}, []int{1, 1}, []int{0, 1}},
	"CursorRepeats": {func(w *world) any {
		w.post("a")
		w.post("b")
		newest := w.send("GET /task/TASK/comment", "").Comments[0]
		return w.comments("?start=" + newest.Date + "&start_id=" + newest.ID)
	}, []string{"a"}, []string{"b", "a"}},
	"Ties": {func(w *world) any {
		w.post("a")
		return w.state().Updated.Equal(w.state().Created)
	}, false, true},
	"TiesOldestFirst": {func(w *world) any {
		time.Sleep(time.Hour)
		w.post("now")
		then := w.ben.At(w.Now().Add(-time.Minute))
		then.Comment(w.task, "a")
		then.Comment(w.task, "b")
		return w.comments("")
	}, []string{"now", "b", "a"}, []string{"now", "a", "b"}},
	"RandomIDs": {func(w *world) any {
		var ids []string
		for range 10 {
			ids = append(ids, w.ben.Comment(w.task, "a"))
		}
		return slices.IsSorted(ids)
	}, true, false},
	"RepliesNewestFirst": {func(w *world) any {
		c := w.ben.Comment(w.task, "question")
		w.ben.Reply(w.ben.Reply(c, "a"), "b")
		return w.send("GET /comment/"+c+"/reply", "").Comments[0].Text
	}, "a\n", "b\n"},
	"ReplyWithoutID": {func(w *world) any {
		return w.send("POST /comment/"+w.ben.Comment(w.task, "a")+"/reply", `{"comment_text":"b"}`).body == "{}"
	}, false, true},
	"EditsNotify": {func(w *world) any {
		w.ben.Edit(w.ben.Comment(w.task, "a"), "b")
		return w.Changes()[2].Notified
	}, false, true},
	"OwnCommentsOnly": {func(w *world) any {
		return w.send("PUT /comment/"+w.ben.Comment(w.task, "a"), `{"comment_text":"b"}`).status
	}, 200, 403},
	"MaxComment": {func(w *world) any {
		return []int{w.post(strings.Repeat("ü", 10_000)).status, w.post(strings.Repeat("a", 10_001)).status}
	}, []int{200, 200}, []int{200, 400}},
	"FoldSpace": {func(w *world) any { w.ben.Comment(w.task, "a  b\n\nc"); return w.comments("")[0] }, "a  b\n\nc", "a b\nc"},
	"Decompose": {func(w *world) any { w.post("ü▶\ufe0f"); return w.comments("")[0] }, "ü▶\ufe0f", "u\u0308▶"},
	"CopiesComments": {func(w *world) any {
		w.post("a")
		twin := w.ben.Duplicate(w.task)
		w.ben.Merge(w.task, twin)
		return len(w.Comments(twin))
	}, 0, 2},
	"MaxLink":        {func(w *world) any { return len(w.linked("https://a.example/" + strings.Repeat("x", 3000))) }, 3018, 2048},
	"DropsFragments": {func(w *world) any { return w.linked("https://a.example/#x") }, "https://a.example/#x", "https://a.example/"},

	"OddShapes": {func(w *world) any {
		w.ben.CommentRich(w.task, clickupsim.Mention(w.ana), clickupsim.Typed(" look"))
		c := w.send("GET /task/TASK/comment", "").Comments[0]
		return []any{c.Text, c.Replies}
	}, []any{"@Ana look\n", 0.0}, []any{" look\n@Ana", "0"}},
	"FailedWritesApply": {func(w *world) any {
		w.SetFaults(clickupsim.Faults{ServerError: 1})
		for range 20 {
			w.post("a")
		}
		return len(w.Comments(w.task)) > 0
	}, false, true},
	"SlidingWindow": {func(w *world) any {
		for range 2 {
			w.post("a")
			time.Sleep(40 * time.Second)
		}
		return w.post("a").header.Get("X-RateLimit-Remaining")
	}, "99", "98"},
	"NoRetryAfter": {func(w *world) any {
		w.SetRateLimit(1)
		w.post("a")
		return w.post("a").header.Get("Retry-After")
	}, "60", ""},
	"URLLifetime": {func(w *world) any {
		w.ben.Attach(w.task, "a", nil)
		url := w.send("GET /task/TASK", "").Attachments[0].URL
		time.Sleep(time.Hour)
		return w.fetch("GET", url, "", "").status
	}, 200, 403},

	"RepliesReopened": {func(w *world) any {
		w.task = w.ana.Create(clickupsim.Task{List: w.list, Name: "Weekly", Recurs: clickupsim.Reopens})
		reply := w.send("PUT /task/TASK", `{"status":"complete"}`)
		return []bool{strings.Contains(reply.body, `"type":"closed"`), w.state().StatusType == "closed"}
	}, []bool{true, false}, []bool{false, false}},

	"StorageFull":   {func(w *world) any { return w.upload().ECODE }, "", "GBUSED_005"},
	"TagsForbidden": {func(w *world) any { return w.send("POST /task/TASK/tag/a", "").status }, 200, 403},
	"FieldWrites": {func(w *world) any {
		set := func() int { return w.send("POST /task/TASK/field/cost", `{"value":1}`).status }
		return []int{set(), set()}
	}, []int{200, 200}, []int{200, 400}},
}

// linked posts a link, and returns the target that is stored.
func (w *world) linked(target string) string {
	w.send("POST /task/TASK/comment", fmt.Sprintf(`{"comment":[{"text":"a","attributes":{"link":%q}}]}`, target))
	return fmt.Sprint(w.Comments(w.task)[0].Blocks[0].Attributes["link"])
}

func TestEachSwitchHasItsEffect(t *testing.T) {
	all := clickupsim.Unfriendliest()
	all.StorageFull, all.TagsForbidden, all.FieldWrites = true, true, 1
	for field, value := range reflect.ValueOf(all).Fields() {
		t.Run(field.Name, func(t *testing.T) {
			effect, ok := switchEffects[field.Name]
			if !ok {
				t.Fatal("the switch has no test")
			}
			var on clickupsim.Switches
			reflect.ValueOf(&on).Elem().FieldByIndex(field.Index).Set(value)
			simulate(t, clickupsim.Options{}, func(w *world) { w.equal("off", effect.observe(w), effect.off) })
			simulate(t, clickupsim.Options{Switches: on}, func(w *world) { w.equal("on", effect.observe(w), effect.on) })
		})
	}
}

func TestDrawsDependOnlyOnTheSeed(t *testing.T) {
	draw := func(seed uint64) string {
		r := rand.New(rand.NewPCG(seed, 0))
		return fmt.Sprint(clickupsim.DrawSwitches(r), clickupsim.DrawFaults(r, time.Minute))
	}
	if first, again, other := draw(1), draw(1), draw(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 gave\n%s\n%s\n%s", first, again, other)
	}
}
