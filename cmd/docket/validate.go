package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/terminal"
	"docket/cmd/docket/internal/validate"
	"docket/internal/text"
	"docket/playbooks/run"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [PATH...]",
		Short: "Check playbooks and config, offline",
		Long: `Check playbooks and config without a network or secrets. A PATH is a playbook, a
folder of them, or a config file. Without one, docket checks the config and the
folder of playbooks that it names.

Each fault is printed as file:line:col. It exits 1 unless all are warnings.
A warning ends in its name, by which a playbook or the config can accept it:

  acceptWarnings: { unapproved-write: only the release team sees this list }`,
	}
	asJSON := jsonFlag(cmd)
	isStrict := cmd.Flags().Bool("strict", false, "also exit 1 for a warning that is not accepted")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		report := validate.Check(configPath(cmd), cmd.Flag("config").Changed, paths)
		valid := !report.Faults.Failed() && (!*isStrict || len(report.Faults) == 0)
		write := printFaults
		if *asJSON {
			write = printFaultsJSON
		}
		if err := write(cmd.OutOrStdout(), report, valid); err != nil || valid {
			return err
		}
		return errReported
	}
	return cmd
}

func printFaults(w io.Writer, report validate.Report, valid bool) error {
	warnings := 0
	for _, f := range report.Faults {
		line := terminal.Safe(f.Error())
		if f.Warning {
			warnings++
			line += " [" + string(f.Name) + "]"
		}
		fmt.Fprintln(w, line)
	}
	checked := text.Count(len(report.Playbooks), "playbook")
	if report.Config != "" {
		checked += " and " + report.Config
	}
	result := "no faults"
	if report.Faults.Failed() {
		result = text.Count(len(report.Faults)-warnings, "fault")
	}
	if warnings > 0 {
		result += ", " + text.Count(warnings, "warning")
	}
	if !valid && !report.Faults.Failed() {
		result += ". With --strict, each must be mended, or be under acceptWarnings with a reason"
	}
	_, err := fmt.Fprintf(w, "Checked %s: %s.\n", checked, result)
	return err
}

func printFaultsJSON(w io.Writer, report validate.Report, valid bool) error {
	type playbook struct {
		File string `json:"file"`
		*run.Ref
	}
	type fault struct {
		File    string `json:"file"`
		Line    int    `json:"line,omitempty"`
		Col     int    `json:"col,omitempty"`
		Message string `json:"message"`
		Warning bool   `json:"warning"`
		Name    string `json:"name,omitempty"`
	}
	out := struct {
		Valid     bool       `json:"valid"`
		Config    string     `json:"config,omitempty"`
		Playbooks []playbook `json:"playbooks"`
		Faults    []fault    `json:"faults"`
	}{valid, report.Config, []playbook{}, []fault{}}
	for _, p := range report.Playbooks {
		entry := playbook{File: p.Path}
		if p.Playbook != nil {
			entry.Ref = new(p.Playbook.Ref())
		}
		out.Playbooks = append(out.Playbooks, entry)
	}
	for _, f := range report.Faults {
		out.Faults = append(out.Faults, fault{f.File, f.Line, f.Col, f.Message, f.Warning, string(f.Name)})
	}
	return printJSON(w, out)
}
