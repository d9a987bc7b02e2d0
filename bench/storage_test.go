package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store/sqlite"
)

// This program links modernc.org/sqlite, as a host with a driver of its own does.
func TestSQLiteOpen_RefusesBesideOtherDriver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "host.db")
	_, err := sqlite.Open(t.Context(), path, sqlite.Config{})
	assert.ErrorContains(t, err, `driver "sqlite" is registered too`)
	assert.ErrorContains(t, err, "sqlite.New")
	assert.NoFileExists(t, path)
}
