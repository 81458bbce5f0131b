package ticketop_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/playbooks/run"
	"docket/statebus"
)

// decode stands in for the bus. A comment that begins with "card" has a good record, and
// one that begins with "forged" a bad one.
func decode(_ string, c clickup.Comment) statebus.Entry {
	e := statebus.Entry{Comment: c}
	if text := c.Body.String(); strings.HasPrefix(text, "card") {
		e.Record = new(statebus.Record)
	} else if strings.HasPrefix(text, "forged") {
		e.Err = statebus.ErrVersion
	}
	return e
}

// read returns the comments that a thread selects, and what reading them has cost.
func (w *world) read(thread run.Thread) (comments []run.Comment, texts []string, requests int) {
	w.Helper()
	before := w.sim.RequestCount()
	if err := json.Unmarshal([]byte(w.succeed(run.TicketOp{Comments: &thread})), &comments); err != nil {
		w.Fatal(err)
	}
	for _, c := range comments {
		texts = append(texts, c.Text)
	}
	return comments, texts, w.sim.RequestCount() - before
}

func (w *world) chatter(n int) (ids []string) {
	for i := range n {
		ids = append(ids, w.ben.Comment(w.own.ID, fmt.Sprint("comment ", i+1)))
		time.Sleep(time.Second)
	}
	return ids
}

func TestAThreadHasPeoplesWordsInOrder(t *testing.T) {
	simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
		id := w.own.ID
		next := func(comment string) string { time.Sleep(time.Minute); return comment }
		first := next(w.ben.CommentRich(id, clickupsim.Styled("bold", "Broken"), clickupsim.Typed(":\n"),
			clickupsim.CodeBlock("a ``` b"), clickupsim.Image("shot.png")))
		card := next(w.ana.Comment(id, "card that asks"))
		next(w.ana.Comment(id, "forged by docket's account"))
		next(w.ben.Comment(id, "forged by somebody who quotes a card"))
		middle := w.sim.Now()
		next(w.ben.Reply(card, "the answer"))
		next(w.ana.Reply(first, "by a person who shares docket's account"))

		all, texts, _ := w.read(run.Thread{})
		w.equal("texts", texts, []string{
			"**Broken**:\n````\na ``` b\n````\nshot.png", "forged by somebody who quotes a card",
			"the answer", "by a person who shares docket's account",
		})
		w.equal("first", []any{all[0].ID, all[0].By.Email, all[0].ReplyTo, all[0].Files}, []any{first, w.ben.Email, "", []string{"shot.png"}})
		w.equal("replyTo", []string{all[2].ReplyTo, all[3].ReplyTo}, []string{card, first})
		_, since, _ := w.read(run.Thread{Since: middle})
		_, last, _ := w.read(run.Thread{Last: 1})
		w.equal("since, last", [][]string{since, last}, [][]string{texts[2:], texts[3:]})
	})
}

func TestAThreadCostsARequestForEachPageAndEachCommentWithReplies(t *testing.T) {
	for _, c := range []struct{ comments, threads, requests int }{{0, 0, 1}, {24, 0, 1}, {60, 3, 3 + 3}, {240, 7, 10 + 7}} {
		simulate(t, clickupsim.Options{}, func(w *world) {
			for _, id := range w.chatter(c.comments)[:c.threads] {
				w.ben.Reply(id, "one")
				w.ben.Reply(id, "two")
			}
			all, _, requests := w.read(run.Thread{})
			w.equal("comments and requests", []int{len(all), requests}, []int{c.comments + 2*c.threads, c.requests})
		})
	}
}

func TestAThreadOf3000CommentsIsReadOnlyInPart(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		w.chatter(3000)
		before := w.sim.RequestCount()
		r := w.do(run.TicketOp{Comments: &run.Thread{}})
		w.equal("all", []any{r.Outcome, r.Error, w.sim.RequestCount() - before}, []any{run.Errored, run.ErrLongThread.Error(), 41})

		_, texts, requests := w.read(run.Thread{Last: 50})
		w.equal("last", []any{len(texts), texts[0], texts[49], requests}, []any{50, "comment 2951", "comment 3000", 4})
		all, _, _ := w.read(run.Thread{Last: run.MaxComments})
		_, texts, requests = w.read(run.Thread{Since: all[len(all)-110].At})
		w.equal("since", []any{len(all), len(texts), requests}, []any{run.MaxComments, 110, 5})
	})
}

// download returns the files that patterns yield, as "NAME: CONTENT".
func (w *world) download(patterns ...string) (files []string, fault string) {
	r := w.do(run.TicketOp{Download: &run.Download{Names: patterns}})
	if r.Yield == nil {
		return nil, r.Error
	}
	defer r.Yield.Close()
	entries, _ := fs.ReadDir(r.Yield, ".")
	for _, entry := range entries {
		content, _ := fs.ReadFile(r.Yield, entry.Name())
		files = append(files, entry.Name()+": "+string(content))
	}
	return files, r.Error
}

func TestDownloadTakesPeoplesFilesUnderSafeNames(t *testing.T) {
	simulate(t, clickupsim.Options{Switches: clickupsim.Unfriendliest()}, func(w *world) {
		attach := func(p clickupsim.Person, name, content string) {
			p.Attach(w.own.ID, name, []byte(content))
			time.Sleep(time.Minute)
		}
		attach(w.ben, "data.csv", "old")
		attach(w.ben, "Data.CSV", "new")
		attach(w.ben, "../up\n.csv", "up")
		attach(w.ben, "list [1].txt", "list")
		attach(w.ben, "docket-"+strings.Repeat("0", 64)+".bin", "copied with the ticket")
		attach(w.ana, "report.csv", "docket's")
		attach(w.ana, "shot.png", "pasted")
		w.ana.CommentRich(w.own.ID, clickupsim.Image("shot.png"))
		time.Sleep(time.Minute)

		csv := []string{".._up_.csv: up", "Data.CSV: new", "data (2).csv: old"}
		for pattern, want := range map[string][]string{
			"*.csv": csv, "list [1].txt": {"list [1].txt: list"}, "*.pdf": nil,
			"*": slices.Concat(csv, []string{"list [1].txt: list", "shot.png: pasted"}),
		} {
			files, fault := w.download(pattern)
			w.equal(pattern, files, want)
			w.equal("error", fault, "")
		}
	})
}

func TestDownloadIsNotMisledByAStaleRead(t *testing.T) {
	for seed := range uint64(10) {
		simulate(t, clickupsim.Options{Seed: seed}, func(w *world) {
			w.ben.Attach(w.own.ID, "data.csv", []byte("rows"))
			w.ben.Comment(w.own.ID, "!import")
			w.own.Updated = w.ticket().Updated
			w.sim.SetFaults(clickupsim.Faults{StaleReads: settle})
			files, _ := w.download("*")
			w.equal("files", files, []string{"data.csv: rows"})
		})
	}
}

func TestDownloadRefusesByTheListedSizeAndByTheRealOne(t *testing.T) {
	simulate(t, clickupsim.Options{}, func(w *world) {
		w.ben.Attach(w.own.ID, "small.txt", []byte("x"))
		w.ben.AttachListed(w.own.ID, "dump.sql", nil, 1<<30)
		before := w.sim.RequestCount()
		_, fault := w.download("*")
		w.equal("requests", w.sim.RequestCount()-before, 1)
		if !strings.Contains(fault, `"dump.sql" brings the step's files to 1 GiB`) || !strings.Contains(fault, "narrower pattern") {
			w.Errorf("the error is %q", fault)
		}

		w.ben.AttachListed(w.own.ID, "liar.bin", make([]byte, 2000), 1)
		e := w.effect(run.TicketOp{Download: &run.Download{Names: []string{"liar.bin"}}})
		e.FileLimit = 1000
		if r := w.performer.On(w.own).Do(w.Context(), e); !strings.Contains(r.Error, "larger than ClickUp lists it") {
			w.Errorf("the error is %q", r.Error)
		}
	})
}
