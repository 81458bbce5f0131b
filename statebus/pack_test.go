package statebus

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"docket/clickup/clickupsim"
	"docket/playbooks/run"
)

// long returns a run with n more steps, which have not begun.
func (f *fixture) long(n int) run.Run {
	r := f.running(1)
	for i := range n {
		r.Steps = append(r.Steps, run.Step{Path: fmt.Sprintf("each[%d].print", i), Status: run.StepPending})
	}
	return r
}

func (f *fixture) attachments() []clickupsim.Attachment {
	task, _ := f.sim.Task(f.ticket)
	return task.Attachments
}

// takeOver returns the ledger of a new docket, which must find the run as it was saved.
func (f *fixture) takeOver(want run.Run) *Ledger {
	f.Helper()
	l := f.ledger()
	got, err := l.Load(f.Context(), l.Runs()[0])
	if f.must(err); !reflect.DeepEqual(want, got) {
		f.Fatalf("the run has come back changed:\n%.2000s", cmp.Diff(want, got))
	}
	return l
}

func TestManyOutputsShareAttachments(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		l, r := f.ledger(), f.long(100)
		for wave := range slices.Chunk(r.Steps[3:], 20) {
			for i := range wave {
				wave[i].Status, wave[i].Output = run.StepSucceeded, noise(uint64(len(f.attachments())*20+i), 4096)
			}
			l = f.takeOver(f.save(l, r))
		}
		stored := 0
		for _, a := range f.attachments() {
			stored += len(a.Data)
		}
		if n := len(f.attachments()); n != 5 || stored > 100*4096 {
			f.Errorf("five saves made %d attachments of %d bytes", n, stored)
		}

		f.ana.DeleteAttachment(f.ticket, f.attachments()[0].ID)
		l = f.ledger()
		if _, err := l.Load(f.Context(), l.Runs()[0]); !errors.Is(err, ErrLost) {
			f.Errorf("without its first pack: got %v, want ErrLost", err)
		}
	})
}

func TestARunInPacksComesBackAfterAnyChange(t *testing.T) {
	for seed := range uint64(4) {
		onTicket(t, clickupsim.Switches{}, func(f *fixture) {
			chance := rand.New(rand.NewPCG(seed, 0))
			l, r := f.ledger(), f.long(20+40*int(seed%2))
			r.Confidential = seed >= 2
			for save := range 30 {
				for change := range 1 + chance.IntN(8) {
					i, j := 3+chance.IntN(len(r.Steps)-3), 3+chance.IntN(len(r.Steps)-3)
					switch s := &r.Steps[i]; chance.IntN(10) {
					case 0:
						s.Output, s.Memo = nil, nil
					case 1:
						s.Rounds.Previous = []run.PastStep{{Path: "a", Output: r.Steps[j].Output}}
					case 2:
						r.Steps = slices.Insert(r.Steps, i, run.Step{Path: fmt.Sprint("new", save, "-", change)})
					case 3:
						r.Steps = slices.Delete(r.Steps, i, i+1)
					case 4:
						r.Steps[i], r.Steps[j] = r.Steps[j], r.Steps[i]
					case 5:
						s.Attempt, s.Memo = s.Attempt+1, noise(chance.Uint64(), 500)
					default:
						s.Output = noise(chance.Uint64(), 100<<chance.IntN(8))
					}
				}
				if next := f.takeOver(f.save(l, r)); chance.IntN(5) == 0 {
					l = next
				}
			}
			if s, _ := l.Run(r.ID); s.Packed == nil {
				f.Errorf("seed %d has not led to packs", seed)
			}
		})
	}
}

func TestARecordShowsItsQuestionBesidePacks(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		r := f.asking("go?")
		for i := range 300 {
			r.Steps = append(r.Steps, run.Step{Path: fmt.Sprint("s", i), Output: noise(uint64(i), 60)})
		}
		r.Output = noise(1, 20_000)
		s := f.takeOver(f.save(f.ledger(), r)).Runs()[0]
		if s.Packed == nil || s.Run.Question() == nil || !s.OutputSpilled() {
			f.Errorf("got the packs %v, the question %v, and an output apart: %v", s.Packed, s.Run.Question(), s.OutputSpilled())
		}
	})
}

func TestAFullStorageCostsARunInPacksOnlyItsLogs(t *testing.T) {
	onTicket(t, clickupsim.Switches{}, func(f *fixture) {
		l, r := f.ledger(), f.long(10)
		for i := range 8 {
			r.Steps[3+i].Output = noise(uint64(i), 4096)
		}
		want := f.save(l, r)
		f.sim.SetSwitches(clickupsim.Switches{StorageFull: true})
		r.Steps[11].Stored.Tail, r.Steps[12].Stored.Tail = noise(11, 4000), noise(12, 4000)
		f.save(l, r)
		f.takeOver(want)
	})
}
