package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/match"
)

// clean returns the one spelling of a name within the root.
func clean(name string) (string, error) {
	name = filepath.ToSlash(cmp.Or(name, "."))
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), "..") || strings.Contains(name, "\x00") {
		return "", ilang.Errorf(ilang.InvalidValue, "%q may lead outside the root; write a path from the root, with no .. in it", name)
	}
	return path.Clean(name), nil
}

func resource(name string) string { return path.Join("file", name) }

// named returns the resources of the files that a request names.
func named(r ilang.Request) (targets []string, err error) {
	names := slices.Clone(r.Paths)
	if r.From != "" {
		names = append(names, r.From)
	}
	if r.Path != "" || r.Paths == nil {
		names = append(names, r.Path)
	}
	for _, name := range names {
		if name, err = clean(name); err != nil {
			return nil, err
		}
		targets = append(targets, resource(name))
	}
	if glob := r.Modifiers["mch"]; r.Modifiers["typ"] != "regex" && strings.Contains(glob, "/") {
		if _, err := clean(glob); err != nil {
			return nil, err
		}
	}
	_, err = match.Compile(r.Modifiers, true)
	return targets, err
}

// stat describes a clean name, and returns nil if there is nothing there. It
// refuses a link anywhere on the way, and whatever is neither file nor folder.
func (h *Host) stat(name string) (info fs.FileInfo, err error) {
	at := ""
	for segment := range strings.SplitSeq(name, "/") {
		if info != nil && !info.IsDir() {
			return nil, ilang.Errorf(ilang.InvalidValue, "%q is a file, so nothing can be inside it", at)
		}
		at = path.Join(at, segment)
		switch info, err = h.root.Lstat(at); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, unreadable(err)
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, ilang.Errorf(ilang.InvalidValue, "%q is a link, and links are not followed; name the file itself", at)
		case !info.IsDir() && !info.Mode().IsRegular():
			return nil, ilang.Errorf(ilang.InvalidValue, "%q is neither a file nor a folder", at)
		}
	}
	return info, nil
}

// find is stat for a name, as a chain gave it, that must exist.
func (h *Host) find(given string) (name string, info fs.FileInfo, err error) {
	if name, err = clean(given); err != nil {
		return "", nil, err
	}
	switch info, err = h.stat(name); {
	case err != nil || info != nil:
		return name, info, err
	case strings.ContainsAny(name, "*?"):
		return "", nil, ilang.Errorf(ilang.EntityNotFound, "there is no %q under the root; a pattern goes in mch=", name)
	}
	return "", nil, ilang.Errorf(ilang.EntityNotFound, "there is no %q under the root", name)
}

// unreadable words the system's error for the chain's author.
func unreadable(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return ilang.Errorf(ilang.Unavailable, "cannot use %q: %v", e.Path, e.Err)
	}
	return err
}

// walk visits what is under a folder, in order of name, down to a depth.
func (h *Host) walk(ctx context.Context, folder string, depth int, visit func(name string, entry fs.DirEntry) error) error {
	seen := 0
	return fs.WalkDir(h.root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil || name == folder:
			return unreadable(err)
		case seen > MaxWalk:
			return ilang.Errorf(ilang.CapacityExceeded, "%q holds more than %d files; name a smaller folder", folder, MaxWalk)
		case !utf8.ValidString(name):
			return ilang.Errorf(ilang.UnsupportedFormat, "the name %q is not UTF-8; rename it", name)
		}
		if err := cmp.Or(ctx.Err(), visit(name, entry)); err != nil {
			return err
		}
		if entry.IsDir() && strings.Count(under(folder, name), "/")+1 >= depth {
			return fs.SkipDir
		}
		return nil
	})
}

const anyDepth = math.MaxInt

func under(folder, name string) string { return strings.TrimPrefix(name, folder+"/") }

// matching returns the names in a folder that the step's patterns keep and the
// grant covers. A folder's ends in a slash. Links and devices are left out.
func (h *Host) matching(ctx context.Context, r ilang.Request, given string) (names []string, err error) {
	folder, info, err := h.find(given)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, ilang.Errorf(ilang.TypeMismatch, "%q is a file, and this step needs a folder", folder)
	}
	filter, err := match.Compile(r.Modifiers, true)
	if err != nil {
		return nil, err
	}
	depth := 1 + strings.Count(r.Modifiers["mch"], "/")
	if strings.Contains(r.Modifiers["mch"], "**") {
		depth = anyDepth
	}
	depth = cmp.Or(r.Modifiers.Int("dep", depth), anyDepth)
	err = h.walk(ctx, folder, depth, func(name string, entry fs.DirEntry) error {
		switch {
		case !filter.Keeps(entry.Name(), under(folder, name)) || r.Touches(resource(name)) != nil:
		case entry.IsDir():
			names = append(names, name+"/")
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
