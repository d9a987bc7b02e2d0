package local_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// neighbour makes a folder with a secret beside the root, and checks at the end that it is untouched.
func neighbour(t *testing.T, r *chaintest.Rig) (folder string) {
	folder = filepath.Join(r.Outside, "next")
	require.NoError(t, os.Mkdir(folder, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "c.txt"), []byte("secret"), 0o600))
	t.Cleanup(func() {
		entries, _ := os.ReadDir(folder)
		content, _ := os.ReadFile(filepath.Join(folder, "c.txt"))
		assert.Len(t, entries, 1)
		assert.Equal(t, "secret", string(content))
	})
	return folder
}

func TestNoChainReachesOutsideTheRoot(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	next := neighbour(t, r)
	require.NoError(t, os.Symlink(next, r.Path("door")))
	require.NoError(t, os.Symlink("../../next/c.txt", r.Path("out/link")))
	require.NoError(t, os.Symlink("../next/new", r.Path("dangling")))
	require.NoError(t, os.Symlink("in", r.Path("inner")))
	for _, place := range []string{"../next/c.txt", "in/../../next/c.txt", next + "/c.txt", "door/c.txt", "door", "out/link", "dangling", "inner/c.txt"} {
		r.Write(files{"names": place})
		for chain := range strings.FieldsSeq(`
			[READ|path=?] [STRM|src=?] [LIST|path=?] [HASH:@LOCAL|path=?] [DEL|path=?] [DEL|path=?,mch=*]
			[WRIT|src=a.txt,dst=?] [WRIT|src=?,dst=n] [CNT|src=a.txt,dst=?] [LIST]=>[SAVE|path=?] [LIST]=>[CACH|path=?]
			[COPY|src=?,dst=n] [COPY|src=a.txt,dst=?] [MOVE|src=?,dst=n] [MOVE|src=a.txt,dst=?] [SYNC|src=?,dst=n] [SYNC|src=in,dst=?]
			[READ|path=names]=>[Π:READ] [READ|path=names]=>[Π:DEL] [READ|path=names]=>[Π:COPY|path=n] [READ|path=names]=>[LOOP|op=LIST]`) {
			r.Fails(ilang.InvalidValue, strings.ReplaceAll(chain, "?", place))
		}
	}
	for _, chain := range []string{`[LIST|mch=../next/*]`, `[DEL|mch=../*/c.txt]`, `[COPY|src=out,dst=n]`, `[DEL|path=out]`} {
		r.Fails(ilang.InvalidValue, chain)
	}
	assert.Equal(t, "in/c.txt\nout/c.txt\n", r.Run(`[LIST|mch=**/c.txt]`))
	assert.Empty(t, r.Run(`[LIST|mch=door/*]`))
	assert.Empty(t, r.Asked)
}

func TestALinkSwappedInAfterThePreviewIsNotFollowed(t *testing.T) {
	for _, chain := range []string{`[DEL|path=out/c.txt]`, `[WRIT|src=a.txt,dst=out/new]`} {
		r := chaintest.New(t, chaintest.Config{Files: start})
		next := neighbour(t, r)
		r.Answer = func(nilwire.Proposal) bool {
			require.NoError(t, os.RemoveAll(r.Path("out")))
			require.NoError(t, os.Symlink(next, r.Path("out")))
			return true
		}
		r.Fails(ilang.InvalidValue, chain)
	}
}

func TestWritingToAHardLinkLeavesItsOtherNameAlone(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: start})
	require.NoError(t, os.Link(filepath.Join(neighbour(t, r), "c.txt"), r.Path("twin")))
	r.Run(`[WRIT|src=a.txt,dst=twin]`)
	assert.Equal(t, "aaa", r.Files()["twin"])
}

func TestTheStateFolderMustBeApartFromTheRoot(t *testing.T) {
	outer := t.TempDir()
	root := filepath.Join(outer, "root")
	require.NoError(t, os.Mkdir(root, 0o700))
	require.NoError(t, os.Symlink(root, filepath.Join(outer, "alias")))
	for _, state := range []string{root, outer, filepath.Join(root, "a", "b"), filepath.Join(outer, "alias", "a")} {
		_, err := local.Open(local.Config{Root: root, State: state})
		assert.ErrorContains(t, err, "overlap", state)
	}
	entries, err := os.ReadDir(root)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
