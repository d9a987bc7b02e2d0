// Package standard finds, for tests, the NIL standard's own schemas and corpora.
// They are not part of this repository: tests look for them in a folder named
// shared beside it.
package standard

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the place of a file or folder under the shared folder,
// such as "standard/nil". It skips the test if there is no shared folder.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		if _, err := os.Stat(filepath.Join(parent, "shared", "standard")); err == nil {
			return filepath.Join(parent, "shared", filepath.FromSlash(name))
		}
	}
	t.Skip("the standard's files are absent: there is no folder named shared beside the repository")
	return ""
}

// Read returns the content of a file under the shared folder.
// It skips the test if there is no shared folder.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
