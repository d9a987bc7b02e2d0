//go:build !linux

package local

import "io/fs"

// identity is empty here, so a file is known by its hash, mode and time.
func identity(fs.FileInfo) string { return "" }

// hardLinks matters only to the sandbox, which needs Linux.
func hardLinks(fs.FileInfo) int { return 1 }
