package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// A planner gathers the changes of one step. Every file verb comes down to the
// same few, so all of them are applied, verified and undone by the same code.
type planner struct {
	*Host
	ctx     context.Context
	plan    ilang.Plan
	planned map[string]ilang.Change
}

func (h *Host) planner(ctx context.Context) *planner {
	return &planner{Host: h, ctx: ctx, planned: map[string]ilang.Change{}}
}

func (p *planner) add(c ilang.Change) error {
	switch earlier, ok := p.planned[c.Path]; {
	case ok && (earlier == c || earlier.Action == ilang.MakeFolder && c.Action == ilang.MakeFolder):
		return nil
	case ok:
		return ilang.Errorf(ilang.Ambiguous, "the step would change %q in two ways; split it", c.Path)
	case len(p.planned) == MaxChanges:
		return ilang.Errorf(ilang.CapacityExceeded, "the step would change more than %d files, which is too many to review; narrow it", MaxChanges)
	}
	p.planned[c.Path], p.plan.Changes = c, append(p.plan.Changes, c)
	if c.Action != ilang.MakeFolder { // that comes with the right to what is inside
		p.plan.Targets = append(p.plan.Targets, resource(c.Path))
	}
	if c.From != "" {
		p.plan.Targets = append(p.plan.Targets, resource(c.From))
	}
	return nil
}

// version reads a file whole. It is zero if there is none.
func (h *Host) version(ctx context.Context, name string) (v ilang.Version, err error) {
	switch info, err := h.stat(name); {
	case err != nil || info == nil:
		return v, err
	case info.IsDir():
		return v, ilang.Errorf(ilang.TypeMismatch, "%q is a folder, and this step needs a file's name", name)
	}
	file, err := h.open(name)
	if err != nil {
		return v, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return v, err
	}
	v = ilang.Version{Mode: uint32(info.Mode().Perm()), Modified: info.ModTime().UnixNano(), Identity: identity(info)}
	v.Bytes, v.SHA256, err = pour(ctx, io.Discard, file)
	return v, err
}

// pour copies, and returns the size and the hash of what it copied.
func pour(ctx context.Context, w io.Writer, r io.Reader) (size int64, sum string, err error) {
	const between = 8 << 20 // bytes copied between looks at ctx
	hash := sha256.New()
	for n := int64(between); n == between && err == nil; size += n {
		n, err = io.Copy(io.MultiWriter(w, hash), io.LimitReader(r, between))
		err = cmp.Or(err, ctx.Err())
	}
	return size, hex.EncodeToString(hash.Sum(nil)), err
}

// put plans for a file to have new content. One that exists keeps its mode.
func (p *planner) put(name, from string, after ilang.Version) error {
	before, err := p.version(p.ctx, name)
	if err != nil {
		return err
	}
	c := ilang.Change{Action: ilang.Create, Path: name, From: from, Before: before, After: after}
	if before.SHA256 != "" {
		c.Action, c.After.Mode = ilang.Overwrite, before.Mode
	}
	return cmp.Or(p.makeFolder(path.Dir(name)), p.add(c))
}

func (p *planner) makeFolder(name string) error {
	switch info, err := p.stat(name); {
	case err != nil || info != nil && info.IsDir():
		return err
	case info != nil:
		return ilang.Errorf(ilang.TypeMismatch, "%q is a file, and this step needs a folder there", name)
	}
	return cmp.Or(p.makeFolder(path.Dir(name)), p.add(ilang.Change{Action: ilang.MakeFolder, Path: name}))
}

// tree visits a file, or a folder and then all that is in it.
func (p *planner) tree(name string, info fs.FileInfo, visit func(name string, folder bool) error) error {
	if err := visit(name, info.IsDir()); err != nil || !info.IsDir() {
		return err
	}
	return p.walk(p.ctx, name, anyDepth, func(name string, entry fs.DirEntry) error { return visit(name, entry.IsDir()) })
}

func (p *planner) remove(given string) error {
	name, info, err := p.find(given)
	if err != nil {
		return err
	}
	if name == "." {
		return ilang.Errorf(ilang.InvalidValue, "the root itself cannot be removed; name what is in it")
	}
	var folders []string
	err = p.tree(name, info, func(name string, folder bool) error {
		if folder {
			folders = append(folders, name)
			return nil
		}
		before, err := p.version(p.ctx, name)
		return cmp.Or(err, p.add(ilang.Change{Action: ilang.Delete, Path: name, Before: before}))
	})
	for _, folder := range slices.Backward(folders) {
		err = cmp.Or(err, p.add(ilang.Change{Action: ilang.RemoveFolder, Path: folder, Before: p.folderVersion(folder)}))
	}
	return err
}

// folderVersion holds a folder's mode, so that an undo does not open it to others.
func (h *Host) folderVersion(name string) (v ilang.Version) {
	if info, err := h.root.Lstat(name); err == nil {
		v.Mode = uint32(info.Mode().Perm())
	}
	return v
}

// copy plans for to to hold what from does. With onlyChanged, it leaves out the files that already do.
func (p *planner) copy(from string, info fs.FileInfo, to string, onlyChanged bool) error {
	if within(from, to) {
		return ilang.Errorf(ilang.InvalidValue, "%q cannot go onto or into itself; name another destination", from)
	}
	return p.tree(from, info, func(name string, folder bool) error {
		target := to
		if name != from {
			target = path.Join(to, under(from, name))
		}
		if folder {
			return p.copyFolder(name, target)
		}
		source, err := p.version(p.ctx, name)
		if err != nil {
			return err
		}
		if onlyChanged {
			if existing, err := p.version(p.ctx, target); err != nil || existing.SHA256 == source.SHA256 {
				return err
			}
		}
		return p.put(target, name, source)
	})
}

func (p *planner) copyFolder(from, to string) error {
	if info, err := p.stat(to); err != nil || info != nil {
		return cmp.Or(err, p.makeFolder(to))
	}
	return cmp.Or(p.makeFolder(path.Dir(to)), p.add(ilang.Change{Action: ilang.MakeFolder, Path: to, After: p.folderVersion(from)}))
}
