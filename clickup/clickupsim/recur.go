package clickupsim

// Recurrence is how a task comes back when it is closed: at once, and due a week later.
type Recurrence string

// The empty Recurrence is that of a task that stays closed.
const (
	Reopens Recurrence = "reopen" // the task itself returns to the first status
	Renews  Recurrence = "renew"  // a copy takes its place
)

// recur brings a recurring task back if it is closed.
func (s *Sim) recur(t *ticket) error {
	if t.latest().Recurs == "" || t.latest().StatusType != "closed" {
		return nil
	}
	a := actor{user: t.latest().Creator}
	next := s.touched(a, t, t.latest().Recurs == Reopens)
	statuses, _ := s.statuses(s.listByID[next.List])
	next.enter(statuses[0])
	next.Due = when(!next.Due.IsZero(), next.Due.AddDate(0, 0, 7))
	if next.Recurs == Reopens {
		s.commit(a, t, next, StatusSet, next.Status)
		return nil
	}
	next.ID, next.CustomID, next.Attachments = "", "", nil
	_, err := s.create(a, next)
	return err
}
