package local

import (
	"fmt"
	"io/fs"
	"syscall"
)

// identity differs for another file, and after any change to this one: nobody can set a ctime.
func identity(info fs.FileInfo) string {
	s := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%d:%d:%d", s.Dev, s.Ino, s.Ctim.Nano())
}

// hardLinks returns how many hard links a file has.
func hardLinks(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }
