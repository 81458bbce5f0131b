package admit

import "context"

// Carry counts a step that has been running since an earlier term, until vacate is called.
// It has a slot and a place, whatever its run's record says.
func (s *Slots) Carry(c Claimant) (vacate func()) {
	leave := s.Occupy(context.Background(), c, true)
	s.change(func() bool { s.busy++; return false })
	return func() {
		leave()
		s.change(func() bool { s.busy--; return true })
		s.wake(c.Ticket) // Its run may have no more use for the place.
	}
}
