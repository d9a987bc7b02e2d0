package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/verb"
)

// apply first does all that is slow or likely to fail, with nothing yet changed:
// it keeps the old versions and stages the new ones, checking each against its
// previewed hash. What is left is renames and removals.
func (h *Host) apply(ctx context.Context, r ilang.Request, plan ilang.Plan) (ilang.Receipt, error) {
	h.changing.Lock()
	defer h.changing.Unlock()

	staged := map[string]string{}
	defer func() {
		for _, temporary := range staged {
			_ = h.root.Remove(temporary) // it is gone if it was used
		}
	}()
	for _, c := range plan.Changes {
		if err := h.prepareChange(ctx, r, c, staged); err != nil {
			return ilang.Receipt{}, fmt.Errorf("%w: %w", verb.ErrNothingChanged, unreadable(err))
		}
	}
	for _, c := range plan.Changes {
		if err := h.unchanged(c); err != nil {
			return ilang.Receipt{}, err
		}
	}
	for i, c := range plan.Changes {
		switch err := h.change(c, staged[c.Path]); {
		case err != nil && i == 0:
			return ilang.Receipt{}, ilang.Errorf(ilang.Unavailable, "nothing was changed: %v", err)
		case err != nil:
			return ilang.Receipt{Failure: ilang.Errorf(ilang.Failed, "only the first %d of the %d changes were made: %v", i, len(plan.Changes), err)}, nil
		}
	}
	h.syncFolders(plan)
	return ilang.Receipt{}, nil
}

func (h *Host) prepareChange(ctx context.Context, r ilang.Request, c ilang.Change, staged map[string]string) error {
	if c.Before.SHA256 != "" {
		if err := h.keep(ctx, c); err != nil {
			return err
		}
	}
	if c.After.SHA256 == "" {
		return nil
	}
	content, err := h.contentOf(r, c)
	if err != nil {
		return err
	}
	defer content.Close()
	staged[c.Path] = path.Join(h.nearestFolder(c.Path), ".ilang-"+rand.Text())
	file, err := h.root.OpenFile(staged[c.Path], os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(cmp.Or(c.After.Mode, 0o666)))
	if err != nil {
		return err
	}
	if c.After.Mode != 0 {
		err = file.Chmod(fs.FileMode(c.After.Mode)) // past the umask
	}
	err = cmp.Or(err, fill(ctx, file, content, c.After, cmp.Or(c.From, c.Path)))
	if err != nil || c.After.Modified == 0 {
		return err
	}
	return h.root.Chtimes(staged[c.Path], time.Time{}, time.Unix(0, c.After.Modified))
}

// contentOf opens a change's new content: another file, the step's input, or for an undo, a kept version.
func (h *Host) contentOf(r ilang.Request, c ilang.Change) (io.ReadCloser, error) {
	switch {
	case c.From != "":
		return h.open(c.From)
	case r.Content.Format() != "":
		return r.Content.Reader()
	}
	return os.OpenInRoot(h.kept, c.After.SHA256)
}

func (h *Host) nearestFolder(name string) string {
	folder := path.Dir(name)
	if _, err := h.root.Lstat(folder); err != nil && folder != "." {
		return h.nearestFolder(folder)
	}
	return folder
}

// fill writes a file durably and closes it. It fails unless the content was the version's.
func fill(ctx context.Context, file *os.File, content io.Reader, want ilang.Version, name string) error {
	_, sum, err := pour(ctx, file, content)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil || sum == want.SHA256 {
		return err
	}
	return changed(name)
}

// keep saves the version that a change is about to destroy.
func (h *Host) keep(ctx context.Context, c ilang.Change) error {
	content, err := h.open(c.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.CreateTemp(h.kept, "part-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := fill(ctx, file, content, c.Before, c.Path); err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(h.kept, c.Before.SHA256))
}

// unchanged is the last look before a change, and is quick: the content was hashed as it was kept.
func (h *Host) unchanged(c ilang.Change) error {
	info, err := h.stat(c.Path)
	same := info == nil
	switch c.Action {
	case ilang.Overwrite, ilang.Delete:
		same = info != nil && identity(info) == c.Before.Identity && info.Size() == c.Before.Bytes && info.ModTime().UnixNano() == c.Before.Modified
	case ilang.RemoveFolder:
		same = info != nil && info.IsDir()
	}
	if err != nil || !same {
		return changed(c.Path)
	}
	return nil
}

func (h *Host) change(c ilang.Change, staged string) error {
	switch c.Action {
	case ilang.MakeFolder:
		const ownersOwn = 0o700 // or nothing could be put in it
		return h.root.Mkdir(c.Path, fs.FileMode(cmp.Or(c.After.Mode, 0o777)|ownersOwn))
	case ilang.Delete, ilang.RemoveFolder:
		return h.root.Remove(c.Path)
	}
	return h.root.Rename(staged, c.Path)
}

// syncFolders makes the new names durable, where the system can sync a folder.
func (h *Host) syncFolders(plan ilang.Plan) {
	folders := map[string]bool{}
	for _, c := range plan.Changes {
		folders[path.Dir(c.Path)] = true
	}
	for name := range folders {
		if folder, err := h.root.Open(name); err == nil {
			_, _ = folder.Sync(), folder.Close()
		}
	}
}
