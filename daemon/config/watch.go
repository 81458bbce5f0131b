package config

import (
	"context"
	"fmt"
	"maps"
	"os"
	"time"
)

// Update is what came of reading the file again: a config, or the error of [Load].
type Update struct {
	Config *Config
	Err    error
}

// Watch reads the file of c again at each signal, and when it has changed, or its .env
// or a file that it refers to. It goes on until ctx ends.
//
// It looks once in each poll, and waits until two looks agree, so that it does not read
// what is still being written. A watch through fsnotify would miss network file systems,
// and be lost when an editor or Kubernetes puts another file in this one's place.
func Watch(ctx context.Context, c *Config, signals <-chan os.Signal) <-chan Update {
	updates := make(chan Update)
	go func() {
		ticker := time.NewTicker(c.ClickUp.Poll)
		defer ticker.Stop()
		for known, last := c.stamps, c.stamps; ; {
			select {
			case <-ctx.Done():
				return
			case <-signals:
			case <-ticker.C:
				before := last
				last = known.again()
				if maps.Equal(last, known) || !maps.Equal(last, before) {
					continue
				}
			}
			var u Update
			l := newLoader(c.Path, false)
			u.Config, u.Err = usable(l.read(c.Path))
			known, last = l.stamps, l.stamps
			select {
			case <-ctx.Done():
				return
			case updates <- u:
			}
		}
	}()
	return updates
}

// stamps holds the [stamp] of each file that was read or missed, by its path.
type stamps map[string]string

func (s stamps) again() stamps {
	now := stamps{}
	for path := range s {
		now[path] = stamp(path)
	}
	return now
}

// stamp changes when a file does, also behind a link. That of a pipe never changes,
// since a second read of it may find nothing, or wait for ever.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
}
