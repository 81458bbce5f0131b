package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"docket/cmd/docket/internal/terminal"
	"docket/daemon"
	"docket/daemon/config"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Watch ClickUp and run playbooks",
		Long: `Watch ClickUp and run playbooks.

On SIGTERM or Ctrl-C, docket starts no new step, waits for the running ones and
exits. A second signal stops it at once; the next start resumes the runs.

docket reloads its config on SIGHUP, and when the file changes.`,
		Args: cobra.NoArgs,
	}
	standby := cmd.Flags().Bool("standby", false, "if another docket is serving, wait and take over when it stops")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		go paceCollector(cmd.Context())
		hangUps := make(chan os.Signal, 1)
		signal.Notify(hangUps, syscall.SIGHUP) // for good, so that a late one cannot spoil the exit
		o, err := daemonOptions(cmd)
		if err != nil {
			return err
		}
		o.Standby, o.Log = *standby, newLogger(os.Stderr, o.Config.LogLevel)
		o.Updates = config.Watch(cmd.Context(), o.Config, hangUps)
		return serve(cmd.Context(), o)
	}
	return cmd
}

func serve(ctx context.Context, o daemon.Options) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, stopSignals...)
	defer signal.Stop(signals)

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	drain, done := make(chan struct{}), make(chan error, 1)
	o.Drain = drain
	go func() { done <- daemon.Run(ctx, o) }()

	select {
	case err := <-done:
		return err
	case s := <-signals:
		o.Log.Info("stopping after the running steps; signal again to stop at once", zap.Stringer("signal", s))
		close(drain)
	}
	select {
	case err := <-done:
		return err
	case <-signals:
		stop()
		<-done
		return errors.New("stopped at once; the next start deals with any step that was interrupted")
	}
}

// newLogger writes lines for people to a terminal, and JSON to anything else.
func newLogger(out *os.File, level zapcore.Level) *zap.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime, format.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(format)
	if terminal.Is(out) {
		format.EncodeTime, format.EncodeLevel = zapcore.TimeEncoderOfLayout("15:04:05"), zapcore.CapitalLevelEncoder
		if terminal.For(out).Colour {
			format.EncodeLevel = zapcore.CapitalColorLevelEncoder
		}
		encoder = zapcore.NewConsoleEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(out), level))
}
