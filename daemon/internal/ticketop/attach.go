package ticketop

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"docket/clickup"
	"docket/internal/spool"
	"docket/playbooks/run"
)

// clockSlack is how far a date at ClickUp may lie before an effect's start and
// still be the effect's work.
const clockSlack = 2 * time.Second

// upload attaches a file, and notes its address in its link.
type upload struct {
	*operation
	link *run.Link
	fill func(io.Writer) error
}

// attach returns the action for a text, or for files that steps have stored.
func (o *operation) attach(a *run.Attachment) action {
	if a.Files == nil {
		sum := sha256.Sum256(a.Content)
		link := &run.Link{Name: a.Name, Size: int64(len(a.Content)), SHA256: hex.EncodeToString(sum[:])}
		return upload{o, link, func(w io.Writer) error { return failure(io.Copy(w, bytes.NewReader(a.Content))) }}
	}
	o.links = make([]run.Link, len(a.Files))
	all := make(uploads, len(a.Files))
	for i, ref := range a.Files {
		o.links[i] = run.Link{Name: ref.Name, Size: ref.Size, SHA256: ref.SHA256}
		all[i] = upload{o, &o.links[i], func(w io.Writer) error {
			file, err := o.effect.Open(ref)
			if err != nil {
				return err
			}
			defer file.Close()
			return failure(io.Copy(w, file))
		}}
	}
	return all
}

func failure(_ int64, err error) error { return err }

func (u upload) do(ctx context.Context) error {
	name := u.link.Name
	if strings.TrimSpace(name) == "" || name == ".." || strings.ContainsAny(name, "/\\\r\n") {
		return fmt.Errorf("%q cannot name an attachment; use a file name without a folder, such as report.txt", name)
	}
	content, err := spool.Of(u.fill)
	if err != nil {
		return err
	}
	defer content.Close()
	write := func() error {
		a, err := u.Client.Upload(ctx, u.task.ID, name, content.Reader())
		if errors.Is(err, clickup.ErrStorage) {
			return fmt.Errorf("%w (%s)", clickup.ErrStorage, err.Error())
		}
		u.link.URL = a.URL
		return err
	}
	return u.ensure(ctx, write, u.lookFor(ctx, u))
}

// done looks among the attachments last read. Name, size and date narrow them
// down, and the content tells this file from that of a parallel step.
func (u upload) done(ctx context.Context) (bool, error) {
	for _, a := range u.task.Attachments {
		if clickup.Fold(a.Name) != clickup.Fold(u.link.Name) || a.Size != u.link.Size ||
			a.Date.Before(u.effect.Started.Add(-clockSlack)) {
			continue
		}
		sum, err := persist(ctx, func() (string, error) {
			sum := sha256.New()
			err := u.Client.DownloadTo(ctx, sum, a, a.Size)
			return hex.EncodeToString(sum.Sum(nil)), err
		})
		switch {
		case err == nil && sum == u.link.SHA256, errors.Is(err, clickup.ErrExpired): // or private; all else matches
			u.link.URL = a.URL
			return true, nil
		case err != nil && !errors.Is(err, clickup.ErrNotFound):
			return false, err
		}
	}
	return false, nil
}

// uploads attaches several files. An earlier try may have got only some of them there.
type uploads []upload

func (all uploads) do(ctx context.Context) error {
	if first := all[0]; len(all) > 1 {
		if err := first.read(ctx, first.task.ID); err != nil {
			return err
		}
	}
	for _, u := range all {
		done, err := u.done(ctx)
		if !done && err == nil {
			err = u.do(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (all uploads) done(ctx context.Context) (bool, error) {
	for _, u := range all {
		if done, err := u.done(ctx); !done {
			return false, err
		}
	}
	return true, nil
}
