package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// An input is a file or standard input, whose reading Ctrl-C ends even while it
// waits. Nothing is read before the first Read.
type input struct {
	*io.PipeReader
	size  int64 // zero if it is not known
	start func()
}

func (in input) Read(p []byte) (int, error) {
	in.start()
	return in.PipeReader.Read(p)
}

// taken stands in for standard input once a file has been named -.
type taken struct{ io.Reader }

// open opens a file, or standard input for "-".
func open(cmd *cobra.Command, name string) (input, error) {
	file := os.Stdin
	if name != "-" {
		var err error
		if file, err = os.Open(name); err != nil {
			return input{}, plainly(err)
		}
	} else if _, again := cmd.InOrStdin().(taken); again {
		return input{}, errors.New("only one file can be -, since there is one standard input")
	} else {
		cmd.SetIn(taken{file})
	}
	var size int64
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return input{}, errors.Join(fmt.Errorf("%s is a folder; name a file", fileName(name)), file.Close())
	} else if err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	r, w := io.Pipe()
	context.AfterFunc(cmd.Context(), func() { w.CloseWithError(cmd.Context().Err()) })
	return input{r, size, sync.OnceFunc(func() {
		go func() {
			defer file.Close()
			if isTerminal(file) {
				defer holdProgress(cmd)()
			}
			_, err := io.Copy(w, file)
			w.CloseWithError(err)
		}()
	})}, nil
}

// plainly leaves out the name of the system call that failed.
func plainly(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", e.Path, e.Err)
	}
	return err
}

// fileName is how a message names a file.
func fileName(name string) string {
	if name == "-" {
		return "stdin"
	}
	return name
}

// readFile stops a little past the size limit, which whoever parses the text then names.
func readFile(cmd *cobra.Command, name string) ([]byte, error) {
	in, err := open(cmd, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return io.ReadAll(io.LimitReader(in, 4*jsonx.MaxBytes))
}

// parseFile reads a file through parse, and puts its name on any fault.
func parseFile[T any](cmd *cobra.Command, name string, parse func([]byte) (T, error)) (value T, err error) {
	text, err := readFile(cmd, name)
	if err != nil {
		return value, err
	}
	if value, err = parse(text); err != nil {
		err = fmt.Errorf("%s: %w", fileName(name), err)
	}
	return value, err
}

// notStandard refuses - for a file that cannot be a stream, rather than make one of that name.
func notStandard(flag, name string) error {
	if name == "-" {
		return fmt.Errorf("%s needs a file on disk, and not -", flag)
	}
	return nil
}
