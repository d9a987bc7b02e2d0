package local

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// holds reports whether a place is as a change left it, and returns the file there.
func (h *Host) holds(ctx context.Context, c ilang.Change) (now ilang.Version, ok bool, err error) {
	if c.Action == ilang.Create || c.Action == ilang.Overwrite {
		now, err = h.version(ctx, c.Path)
		return now, now.SHA256 == c.After.SHA256, err
	}
	info, err := h.stat(c.Path)
	if c.Action == ilang.MakeFolder {
		return h.folderVersion(c.Path), info != nil && info.IsDir(), err
	}
	return now, info == nil, err
}

func (h *Host) verify(ctx context.Context, plan ilang.Plan) (bool, error) {
	for _, c := range plan.Changes {
		if _, ok, err := h.holds(ctx, c); !ok || err != nil {
			return false, err
		}
	}
	return true, nil
}

var inverses = map[ilang.Action]ilang.Action{
	ilang.Create: ilang.Delete, ilang.Delete: ilang.Create, ilang.Overwrite: ilang.Overwrite,
	ilang.MakeFolder: ilang.RemoveFolder, ilang.RemoveFolder: ilang.MakeFolder,
}

// undo plans each change's inverse, last first. It refuses if any place has
// changed since, because putting the old version back would lose the newer one.
func (h *Host) undo(ctx context.Context, done ilang.Plan) (ilang.Plan, error) {
	p := h.planner(ctx)
	for _, c := range slices.Backward(done.Changes) {
		now, ok, err := h.holds(ctx, c)
		if err != nil || !ok {
			return p.plan, cmp.Or(err, changed(c.Path))
		}
		inverse := ilang.Change{Action: inverses[c.Action], Path: c.Path, Before: now, After: c.Before}
		if err := cmp.Or(p.restorable(inverse), p.add(inverse)); err != nil {
			return p.plan, err
		}
	}
	return p.plan, nil
}

func (p *planner) restorable(c ilang.Change) error {
	if c.After.SHA256 != "" {
		if _, err := os.Stat(filepath.Join(p.kept, c.After.SHA256)); err != nil {
			return ilang.Errorf(ilang.EntityNotFound, "the old version of %q is no longer kept", c.Path)
		}
	}
	switch c.Action {
	case ilang.Create, ilang.MakeFolder:
		return p.makeFolder(path.Dir(c.Path))
	case ilang.RemoveFolder:
		return p.walk(p.ctx, c.Path, 1, func(name string, _ fs.DirEntry) error {
			if _, leaving := p.planned[name]; !leaving {
				return changed(c.Path)
			}
			return nil
		})
	}
	return nil
}
