package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"docket/internal/lazy"
)

// takesText annotates a command whose arguments may begin with a dash, as -1 and a list do.
const takesText = "takes text"

var flagShape = lazy.Regexp(`^--?([a-zA-Z][\w-]*)(=|$)`)

// shieldText returns the command line with the arguments of a command that takes text behind
// a --, so that only what has the shape of a flag is read as one.
func shieldText(root *cobra.Command, line []string) []string {
	cmd, rest, err := root.Find(line)
	if err != nil || cmd.Annotations[takesText] == "" {
		return line
	}
	var flags, args []string
	for i := 0; i < len(rest); i++ {
		shape := flagShape.FindStringSubmatch(rest[i])
		switch {
		case rest[i] == "--":
			args, i = append(args, rest[i+1:]...), len(rest)
		case shape == nil:
			args = append(args, rest[i])
		case shape[2] == "=" || !wantsValue(cmd, shape[1]):
			flags = append(flags, rest[i])
		case i+1 == len(rest):
			return line // It lacks its value, which the -- must not become.
		default:
			flags, i = append(flags, rest[i], rest[i+1]), i+1
		}
	}
	return slices.Concat(strings.Fields(cmd.CommandPath())[1:], flags, []string{"--"}, args)
}

func wantsValue(cmd *cobra.Command, name string) bool {
	flag := cmd.Flag(name)
	return flag != nil && flag.NoOptDefVal == ""
}
