package local

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/transform"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const entity = "@LOCAL"

var patternModifiers = []string{"mch", "exc", "typ", "dep"}

func (h *Host) sources(input io.Reader) []ilang.Source {
	all := []ilang.Source{{Verb: "LIST", Entity: entity, Modifiers: patternModifiers, Targets: named, Find: h.list, Open: listed}}
	copyInput := sync.OnceValue(func() error { return h.copyInput(input) })
	for _, verb := range []string{"READ", "STRM"} {
		bind := func(entity string, targets func(ilang.Request) ([]string, error), open func(ilang.Request) (ilang.Value, error)) {
			all = append(all, ilang.Source{
				Verb: verb, Entity: entity, Modifiers: []string{"fmt"},
				Targets: func(r ilang.Request) ([]string, error) {
					if _, err := transform.ReadAs(r.Modifiers); err != nil {
						return nil, err
					}
					return targets(r)
				},
				Open: func(_ context.Context, r ilang.Request) (ilang.Value, error) {
					v, err := open(r)
					if as, _ := transform.ReadAs(r.Modifiers); as != nil {
						v = as(v)
					}
					return v, err
				},
			})
		}
		bind(entity, named, h.read)
		bind("@NULL", placeless(true), func(ilang.Request) (ilang.Value, error) { return ilang.Of(""), nil })
		for _, name := range []string{"@SRC", "@STDIN"} {
			bind(name, placeless(input != nil), func(ilang.Request) (ilang.Value, error) {
				return ilang.Stream(ilang.Text, func() (io.ReadCloser, error) { return os.Open(h.input) }), copyInput()
			})
		}
	}
	return all
}

// placeless is the Targets of an entity that holds one thing, which is no resource.
func placeless(present bool) func(ilang.Request) ([]string, error) {
	return func(r ilang.Request) ([]string, error) {
		switch {
		case r.Path != "" || r.Paths != nil:
			return nil, ilang.Errorf(ilang.InvalidModifier, "this entity has no paths; for a file, name @LOCAL")
		case !present:
			return nil, ilang.Errorf(ilang.EntityNotFound, "this run was given no input")
		}
		return nil, nil
	}
}

// copyInput puts the input on disk, since a value may be read more than once.
func (h *Host) copyInput(input io.Reader) error {
	file, err := os.CreateTemp(h.Spool, "input-")
	if err != nil {
		return err
	}
	h.input = file.Name()
	_, err = io.Copy(file, input)
	return cmp.Or(err, file.Close())
}

func (h *Host) list(ctx context.Context, r ilang.Request) (all []string, err error) {
	folders := r.Paths
	if folders == nil {
		folders = []string{r.Path}
	}
	for _, folder := range folders {
		names, err := h.matching(ctx, r, folder)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
}

func listed(_ context.Context, r ilang.Request) (ilang.Value, error) {
	return ilang.List(ilang.Text, ilang.Each(r.Paths)), nil
}

func (h *Host) read(r ilang.Request) (ilang.Value, error) {
	name, info, err := h.find(r.Path)
	switch {
	case err != nil:
		return ilang.Value{}, err
	case info.IsDir():
		return ilang.Value{}, ilang.Errorf(ilang.TypeMismatch, "%q is a folder; name a file with path=, or LIST it", name)
	}
	v := ilang.Stream(ilang.Bytes, func() (io.ReadCloser, error) { return h.open(name) }).Named(name)
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".json", ".jsonl", ".csv":
		return v.As(ilang.Format(extension[1:]), 0), nil
	case ".tsv":
		return v.As(ilang.CSV, '\t'), nil
	case ".gz":
		return v, nil
	}
	return v.As(ilang.Text, 0), nil
}

// open opens the very file that stat found, so that no link is swapped in between.
func (h *Host) open(name string) (fs.File, error) {
	_, found, err := h.find(name)
	if err != nil {
		return nil, err
	}
	file, err := h.root.Open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(found, opened) {
		return nil, cmp.Or(file.Close(), changed(name))
	}
	if h.progress != nil {
		return counted{file, h.progress}, nil
	}
	return file, nil
}

type counted struct {
	fs.File
	progress func(bytes int)
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.File.Read(p)
	c.progress(n)
	return n, err
}

func changed(name string) error {
	return ilang.Errorf(ilang.Code(nilwire.CodePreconditionFailed), "%q has changed in the meantime, so it was not touched", name)
}
