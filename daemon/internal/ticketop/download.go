package ticketop

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"docket/clickup"
	"docket/internal/retry"
	"docket/internal/spool"
	"docket/playbooks/run"
	"docket/statebus"
)

// download makes people's attachments on o.task the files that the operation yields.
func (o *operation) download(ctx context.Context, want run.Download) ([]run.Upload, error) {
	ctx = clickup.WithClass(ctx, clickup.Read)
	if o.task.ID == o.own.ID && o.doubts == 0 { // The poll does not show attachments.
		if err := o.read(ctx, o.own.ID); err != nil {
			return nil, err
		}
	}
	if o.task.ID == o.own.ID && o.task.Updated.Before(o.own.Updated) && o.doubts < settled {
		return nil, doubtf("the read is older than what the run has seen of the ticket")
	}
	all, err := o.uploads(ctx, want)
	if err != nil {
		return nil, err
	}
	wanted, err := want.Select(all, o.effect.FileLimit)
	if err != nil || len(wanted) == 0 {
		return wanted, err
	}
	packed, err := spool.Of(func(w io.Writer) error { return o.pack(ctx, w, wanted) })
	if err != nil {
		return nil, err
	}
	files, err := zip.NewReader(packed.Reader(), packed.Reader().Size())
	if err != nil {
		packed.Close()
		return nil, err
	}
	o.yield = downloaded{files, packed}
	return wanted, nil
}

// downloaded is files in one spool, so that a crash leaves none of them behind.
type downloaded struct {
	fs.FS
	spool *spool.File
}

func (d downloaded) Close() error {
	d.spool.Close()
	return nil
}

// uploads returns the matching attachments that are not docket's own. Nothing tells those
// from the files of a person who shares docket's account, unless a comment of theirs shows them.
func (o *operation) uploads(ctx context.Context, want run.Download) (all []run.Upload, err error) {
	files := slices.DeleteFunc(slices.Clone(o.task.Attachments), func(a clickup.Attachment) bool {
		return statebus.IsBlob(a) || !want.Matches(a.Name) || o.tooNew(a.Date)
	})
	var comments []run.Comment
	if slices.ContainsFunc(files, func(a clickup.Attachment) bool { return a.By.ID == o.Account }) {
		if comments, err = o.spoken(ctx, run.Thread{Since: o.Client.Now()}); err != nil {
			return nil, err
		}
	}
	for _, a := range files {
		shows := func(c run.Comment) bool { return c.By.ID == o.Account && slices.Contains(c.Files, a.Name) }
		if a.By.ID == o.Account && !slices.ContainsFunc(comments, shows) {
			fmt.Fprintf(&o.log, "left out: %q, which docket's own account has attached\n", a.Name)
			continue
		}
		all = append(all, run.Upload{ID: a.ID, Name: a.Name, Size: a.Size, By: o.Person(a.By), At: a.Date})
	}
	return all, nil
}

// pack writes the files as a ZIP archive. It holds them to the limit, whatever their listed sizes.
func (o *operation) pack(ctx context.Context, w io.Writer, files []run.Upload) error {
	out, room := zip.NewWriter(w), cmp.Or(o.effect.FileLimit, run.MaxFileBytes)
	for _, u := range files {
		content, err := o.fetch(ctx, u, room)
		if err != nil {
			return err
		}
		room -= content.Reader().Size()
		entry, err := out.CreateHeader(&zip.FileHeader{Name: u.Name, Method: zip.Store})
		if err == nil {
			_, err = io.Copy(entry, content.Reader())
		}
		content.Close()
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// fetch downloads one attachment. Its address may expire, and the ticket then has a new one.
func (o *operation) fetch(ctx context.Context, u run.Upload, room int64) (*spool.File, error) {
	tries := policy
	tries.Within = fileOutage
	for renewals := 0; ; renewals++ {
		i := slices.IndexFunc(o.task.Attachments, func(a clickup.Attachment) bool { return a.ID == u.ID })
		if i < 0 {
			return nil, doubtf("the attachment %q has been deleted", u.Name)
		}
		content, err := retry.Get(ctx, tries, clickup.Transient, func() (*spool.File, error) {
			return spool.Of(func(w io.Writer) error { return o.Client.DownloadTo(ctx, w, o.task.Attachments[i], room) })
		})
		switch {
		case errors.Is(err, clickup.ErrNotFound):
			return nil, doubtf("the attachment %q has been deleted", u.Name)
		case errors.Is(err, clickup.ErrTooLarge):
			return nil, fmt.Errorf("the attachment %q is larger than ClickUp lists it, and passes the limit of a step's files; "+
				"give download a narrower pattern, or raise maxFileBytes in docket.yaml", u.Name)
		case !errors.Is(err, clickup.ErrExpired):
			return content, err
		case renewals == maxRenewals:
			return nil, fmt.Errorf("ClickUp does not hand out the attachment %q; "+
				"turn off Private Attachment Links in the workspace's settings, or leave the file out", u.Name)
		}
		if err := o.read(ctx, o.task.ID); err != nil {
			return nil, err
		}
	}
}

const (
	maxRenewals = 3
	// fileOutage bounds the tries at one file, since a gateway may never let it through.
	fileOutage = 15 * time.Minute
)
