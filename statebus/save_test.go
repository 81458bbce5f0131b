package statebus

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"docket/clickup"
	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

func TestARunPostsOnlyWhenAPersonShouldLook(t *testing.T) {
	for mode, want := range map[run.Progress]string{
		run.Edit:   "post edit post post edit post",
		run.Append: "post post post post post post",
		run.Quiet:  "post edit post post edit edit",
	} {
		onTicket(t, clickupsim.Switches{}, func(f *fixture) {
			l, done := f.ledger(), f.running(3)
			done.State = run.Succeeded
			var got []string
			for i, r := range []run.Run{f.running(0), f.running(1), f.asking("go?"), f.running(2), f.running(3), done} {
				var answers []string
				if r.Progress = mode; i == 3 {
					answers = []string{"the approval"}
				}
				before := len(f.comments())
				f.save(l, r, answers...)
				got = append(got, map[bool]string{true: "post", false: "edit"}[len(f.comments()) > before])
			}
			if strings.Join(got, " ") != want {
				f.Errorf("progress %q: got %v, want %s", mode, got, want)
			}
			if !f.ledger().Answered("the approval") {
				f.Errorf("progress %q: an edit dropped the answer", mode)
			}
		})
	}
}

func TestAnEditThatLandsLateUndoesNothing(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		f.sim.SetFaults(clickupsim.Faults{LateBy: 20 * time.Second})
		l := f.ledger()
		f.save(l, f.running(0))
		f.sim.Once(clickupsim.OpEdit, clickupsim.LateWrite)
		f.save(l, f.running(1))
		want := f.save(l, f.running(3))
		if diff := cmp.Diff(want, f.stored()); diff != "" {
			f.Errorf("the run went back:\n%s", diff)
		}
	})
}

func TestASuccessorLeavesItsPredecessorsCommentsAlone(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		f.save(f.ledger(), f.running(0))
		f.save(f.ledger(), f.running(1))
		if c := f.comments(); len(c) != 2 || c[0].Edited {
			f.Errorf("got %d comments, the first edited: %v", len(c), c[0].Edited)
		}
	})
}

func TestAPostIsLookedForBeforeItIsRepeated(t *testing.T) {
	for _, fault := range []clickupsim.Fault{
		clickupsim.LostRequest, clickupsim.LostReply, clickupsim.ServerError, clickupsim.ServerErrorApplied,
		clickupsim.Timeout, clickupsim.TimeoutApplied, clickupsim.Throttled,
	} {
		onTicket(t, clickupsim.Switches{}, func(f *fixture) {
			f.sim.Once(clickupsim.OpPost, fault, fault)
			saved := f.save(f.ledger(), f.asking("go?"))
			if c := f.comments(); len(c) != 1 || !saved.Steps[1].Wait.Asked.Equal(c[0].Date) {
				f.Errorf("%s: got %d comments, and a question dated %v", fault, len(c), saved.Steps[1].Wait.Asked)
			}
		})
	}
}

func TestAStepsCommentAppearsOnceEvenWhenReadsLag(t *testing.T) {
	onTicket(t, clickupsim.Switches{CommentLag: 20 * time.Second}, func(f *fixture) {
		f.sim.Once(clickupsim.OpPost, clickupsim.LostReply)
		_, err := f.bus().Say(f.Context(), f.ticket, Slot{}, Draft{Text: clickup.Text("released"), Record: Record{Effect: "k1"}})
		if f.must(err); len(f.comments()) != 1 {
			f.Errorf("got %d comments", len(f.comments()))
		}
	})
}

func TestLargeRunsComeBackWhole(t *testing.T) {
	cases := map[string]struct {
		grow    func(*run.Run)
		uploads int
	}{
		"an output of 1 MiB": {func(r *run.Run) { r.Steps[0].Output = noise(1, run.MaxOutput) }, 1},
		"several outputs": {func(r *run.Run) {
			r.Input, r.Steps[0].Output, r.Steps[2].Memo = noise(1, 9000), noise(2, 9000), noise(3, 500)
		}, 2},
		"many small steps": {func(r *run.Run) {
			for i := range 500 {
				r.Steps = append(r.Steps, run.Step{Path: fmt.Sprint("s", i), Status: run.StepSucceeded, Output: noise(uint64(i), 60)})
			}
		}, 1},
	}
	for name, c := range cases {
		for _, confidential := range []bool{false, true} {
			onTicket(t, clickupsim.Unfriendliest(), func(f *fixture) {
				l, r := f.ledger(), f.asking("go?")
				r.Confidential = confidential
				c.grow(&r)
				want := f.save(l, f.save(l, r))
				if diff := cmp.Diff(want, f.stored()); diff != "" {
					f.Errorf("%s: %.500s", name, diff)
				}
				task, _ := f.sim.Task(f.ticket)
				if len(task.Attachments) != c.uploads {
					f.Errorf("%s: two saves made %d uploads, want %d", name, len(task.Attachments), c.uploads)
				}
			})
		}
	}
}

func TestAttachmentsAreEncryptedAndTheirLossIsNoticed(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		r := f.running(1)
		r.Steps[0].Output = noise(1, 20_000)
		f.save(f.ledger(), r)
		task, _ := f.sim.Task(f.ticket)
		file := task.Attachments[0]
		if bytes.Contains(file.Data, r.Steps[0].Output[100:120]) {
			f.Error("the attachment is readable")
		}
		f.ana.Attach(f.ticket, file.Name, []byte("something else under that name"))
		f.stored()

		f.ana.DeleteAttachment(f.ticket, file.ID)
		l := f.ledger()
		if _, err := l.Load(f.Context(), l.Runs()[0]); !errors.Is(err, ErrLost) {
			f.Errorf("got %v, want ErrLost", err)
		}
	})
}

func TestCommentsShrinkToALimitThatClickUpDoesNotPublish(t *testing.T) {
	onTicket(t, clickupsim.Switches{MaxComment: 3500}, func(f *fixture) {
		r := f.running(1)
		r.Steps[0].Output = noise(1, 5000)
		if diff := cmp.Diff(f.save(f.ledger(), r), f.stored()); diff != "" {
			f.Error(diff)
		}
		_, err := f.bus().Say(f.Context(), f.ticket, Slot{}, Draft{Text: clickup.Text(strings.Repeat("long ", 10_000))})
		if f.must(err); !strings.Contains(f.comments()[1].Text, "[cut: too long") {
			f.Errorf("a long notice does not say that it is cut: %.100s", f.comments()[1].Text)
		}
	})
}

func TestNoticesAreRedacted(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		_, err := f.bus().Say(f.Context(), f.ticket, Slot{}, Draft{Text: clickup.Text("no such word: hunter2hunter2")})
		if f.must(err); !strings.HasPrefix(f.comments()[0].Text, "no such word: [secret]") {
			f.Errorf("got %q", f.comments()[0].Text)
		}
	})
}
