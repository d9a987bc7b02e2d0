package local

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/transform"
	"github.com/nilscript-go/nilscript/verb"
)

// The most that one step may take in. More is refused with E401.
const (
	MaxChanges = 1000    // files and folders in one approval
	MaxWalk    = 200_000 // entries that a listing, a pattern or RUN looks at
)

// Config describes a local host. Root and State are required.
type Config struct {
	// Root is the folder that chains work in.
	Root string

	// State is a private folder for content that waits for approval, and for the
	// old versions that an undo needs. It is made if need be. Neither it nor Root
	// may be inside the other.
	State string

	// Input, if set, is what @SRC and @STDIN hold.
	Input io.Reader

	// Progress, if set, is told how many more bytes of the root's files a step
	// has read. It may be called from several goroutines at once.
	Progress func(bytes int)

	Sandbox Sandbox
}

// A Host is an [ilang.Host] with a root open. Append to its bindings to extend it.
type Host struct {
	ilang.Host

	root     *os.Root
	kept     string // old versions, named by their hashes
	sandbox  Sandbox
	progress func(bytes int)
	probe    func() error
	input    string // a copy of Config.Input, once it has been read

	// changing keeps two effects from checking and changing the files at once.
	changing sync.Mutex
}

// Open opens the root, and drops what State has held for longer than an undo can need.
func Open(c Config) (*Host, error) {
	if c.Root == "" || c.State == "" {
		return nil, errors.New("local: Config needs both Root and State")
	}
	root, err := resolved(c.Root)
	if err != nil {
		return nil, fmt.Errorf("local: %w", err)
	}
	state, err := resolved(c.State)
	if err != nil {
		return nil, fmt.Errorf("local: %w", err)
	}
	if within(root, state) || within(state, root) {
		return nil, fmt.Errorf("local: the state folder %q and the root %q overlap, so a chain could change its own records; put the state elsewhere", state, root)
	}
	h := &Host{kept: filepath.Join(state, "kept"), sandbox: c.Sandbox.withDefaults(), progress: c.Progress}
	if h.root, err = os.OpenRoot(root); err != nil {
		return nil, fmt.Errorf("local: the root: %w", err)
	}
	h.Spool = filepath.Join(state, "spool")
	if err := cmp.Or(prepare(h.Spool), prepare(h.kept)); err != nil {
		return nil, errors.Join(fmt.Errorf("local: the state folder: %w", err), h.root.Close())
	}
	h.probe = sync.OnceValue(h.trySandbox)
	h.Sources, h.Funcs, h.Effects = h.sources(c.Input), append(transform.Funcs(), h.introspection()), append(h.fileEffects(), h.runEffect())
	return h, nil
}

// Close closes the root. Close the engine first.
func (h *Host) Close() error {
	if h.input != "" {
		_ = os.Remove(h.input) // a later Open drops it otherwise
	}
	return h.root.Close()
}

// resolved returns the absolute path, with no links, of a place that may not exist yet.
func resolved(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	found, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, os.ErrNotExist) || filepath.Dir(path) == path {
		return found, err
	}
	parent, err := resolved(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func within(folder, path string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

func prepare(folder string) error {
	const margin = 48 * time.Hour // for an undo that waits for its approval
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > verb.DefaultUndoWindow+margin {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // the next Open tries again
		}
	}
	return err
}
