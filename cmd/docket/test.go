package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"docket/cmd/docket/internal/suite"
)

func testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the playbooks' own test cases, offline",
		Long: `Run the cases under "tests" in each playbook. Ticket, people and clock are
simulated, and a step is executed only if its mock says "real". A PATH is a
playbook or a folder of them; without one, docket tests its folder of playbooks.

A case in which a model or an agent is "real" can go differently each time. It
shows its tokens and cost, and with --repeat also how often it has passed:

  docket test --repeat 20 --min-pass 0.9

It exits 1 if a case fails or a playbook does not load.`,
	}
	asJSON := jsonFlag(cmd)
	junit := cmd.Flags().String("junit", "", "also write the results to this `file`, as JUnit XML")
	only := cmd.Flags().String("run", "", "run only the cases whose name contains this `text`")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "show the ticket of every case, not only of those that fail")
	var repeat suite.Repeat
	cmd.Flags().IntVar(&repeat.Times, "repeat", 1, "play each case that really asks a model `N` times")
	cmd.Flags().Float64Var(&repeat.MinPass, "min-pass", 1, "the `share` of those plays that must pass, from 0 to 1")
	cmd.Args = func(*cobra.Command, []string) error { return repeat.Check() }
	cmd.RunE = interruptible(func(cmd *cobra.Command, paths []string) error {
		repeat.Progress = cmd.ErrOrStderr()
		loaded := loadOffline(cmd, paths)
		local, err := newPerformer(loaded.Settings)
		if err != nil {
			return err
		}
		defer local.Close()
		report := suite.Run(cmd.Context(), loaded, local, func(name string) bool {
			return strings.Contains(strings.ToLower(name), strings.ToLower(*only))
		}, repeat)
		if err := cmd.Context().Err(); err != nil {
			if repeat.Times > 1 && !*asJSON { // What has been paid for is not thrown away.
				report.Print(cmd.OutOrStdout(), *verbose)
			}
			return err
		}
		if repeat.Times > 1 && report.Passed+report.Failed > 0 && !report.AsksModel() {
			fmt.Fprintln(cmd.ErrOrStderr(), `No case was repeated, since none has "real" as the mock of a model or an agent.`)
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			report.Print(cmd.OutOrStdout(), *verbose)
		}
		if *junit != "" && err == nil {
			err = os.WriteFile(*junit, report.JUnit(), 0o644)
		}
		switch {
		case err != nil:
			return err
		case report.Failed > 0 || len(report.Faults) > 0:
			return errReported
		case report.Passed == 0 && *only != "":
			return fmt.Errorf("no case has %q in its name", *only)
		}
		return nil
	})
	return cmd
}
