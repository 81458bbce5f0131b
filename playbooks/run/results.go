package run

// Results are those of effects that have ended while the run's last record was being
// written. The run hears them in their order, and one record holds them all.
type Results []Result

func (Results) signal() {}
