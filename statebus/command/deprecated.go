package command

import "docket/playbooks/host"

// Word is a control word that docket knows without any playbook.
//
// Deprecated: Use [host.Word].
type Word struct {
	Name   string
	Args   string // as !help shows them
	Help   string // what it does, in lower case and without a full stop
	Steers bool   // whether it acts on one run, which an argument may pick
}

// Words returns the built-in control words in the order that !help lists them.
//
// Deprecated: Use [host.Words].
func Words() (words []Word) {
	for _, w := range host.Words() {
		words = append(words, Word{w.Name, w.Args, w.Help, w.Steers()})
	}
	return words
}
