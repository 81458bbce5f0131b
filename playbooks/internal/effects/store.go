package effects

// Store asks a host to store what it still has of an effect that has ended. The keeper of
// its files performs it, and never fails: the result says what is stored now.
type Store struct {
	Of     string // the key of that effect
	Failed bool   // its step has failed since, so its log counts as a failed step's
}

// Name implements [run.Payload].
func (Store) Name() string { return "store" }
