package run

// SteeringWords are the first control words that steer a run.
//
// Deprecated: Use the table of words in package host.
var SteeringWords = []string{"approve", "answer", "reject", "retry", "skip", "resume", "pause", "cancel"}
