package daemon

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"docket/daemon/internal/catalog"
	"docket/daemon/internal/home"
	"docket/daemon/internal/metrics"
)

// listen serves the metrics and the probes, if the config asks for that. It comes
// before the first request to ClickUp, so that they answer during an outage too.
func (d *daemon) listen() (hangUp func(), err error) {
	l := d.Listener
	if l == nil && d.Config.Listen == "" {
		return func() {}, nil
	}
	if l == nil {
		if l, err = net.Listen("tcp", d.Config.Listen); err != nil {
			return nil, fmt.Errorf("cannot serve the metrics (%w): set listen to a free port on an address of this machine", err)
		}
	}
	server := &http.Server{
		Handler: d.monitor.Handler(), ErrorLog: zap.NewStdLog(d.Log),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 16 << 10,
	}
	d.Log.Info("listening", zap.Stringer("address", l.Addr()))
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			d.Log.Error("the metrics and probes are no longer served", zap.Error(err))
		}
	}()
	return func() {
		_ = server.Close() // only the listener can fail to close, and it is of no more use
		<-done
	}, nil
}

// standing counts runs from the checkpoint, which also lists the waiting ones
// that this process has never read.
func standing(h *home.Home, books *catalog.Catalog) metrics.Term {
	t := metrics.Term{Paused: h.Settings().Paused, Runs: map[metrics.Runs]int{}, Unsaved: h.Unsaved()}
	for _, p := range books.Current().Playbooks {
		t.Playbooks = append(t.Playbooks, p.Ref().Name)
	}
	for _, entry := range h.Listed() {
		for _, l := range entry.Runs {
			t.Runs[metrics.Runs{Playbook: l.Playbook, State: l.State}]++
		}
	}
	return t
}
