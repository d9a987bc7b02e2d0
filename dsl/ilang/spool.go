package ilang

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"
)

// A spool is a folder of content that is too large for a sentence. Each file is
// written once, under a name that cannot be guessed.
type spool string

// shownBytes is how much content a preview quotes.
const shownBytes = 4 << 10

// content is what a preview says of a spooled file. The hash stands for all of it.
type content struct {
	ID         string `json:"id" nil:"secret"`
	Bytes      int64  `json:"bytes"`
	SHA256     string `json:"sha256"`
	Shown      string `json:"shown" nil:"enum=whole|start|none"`
	Start      string `json:"start"`
	StartBytes int    `json:"start_bytes"`
}

func (s spool) add(v Value) (id string, err error) {
	id = rand.Text()
	file, err := os.OpenFile(filepath.Join(string(s), id), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if err := cmp.Or(v.Write(file), file.Close()); err != nil {
		s.remove(id)
		return "", err
	}
	return id, nil
}

func (s spool) remove(id string) {
	if filepath.IsLocal(id) {
		_ = os.Remove(filepath.Join(string(s), id)) // a file that stays does no harm
	}
}

func (s spool) open(id string) (io.ReadCloser, error) {
	file, err := os.OpenInRoot(string(s), id)
	if err != nil {
		return nil, Errorf(EntityNotFound, "the step's content is not in the host's spool; run the chain again")
	}
	return file, nil
}

func (s spool) value(id string, f Format) Value {
	return Stream(f, func() (io.ReadCloser, error) { return s.open(id) })
}

func (s spool) describe(id string) (*content, error) {
	file, err := s.open(id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, shownBytes))
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	size, err := io.Copy(hash, io.MultiReader(bytes.NewReader(start), file))
	c := &content{ID: id, Bytes: size, SHA256: hex.EncodeToString(hash.Sum(nil)), Shown: "whole"}
	if size > shownBytes {
		c.Shown = "start"
		for i := 1; i < utf8.UTFMax && !utf8.Valid(start); i++ { // the cut may split a character
			start = start[:len(start)-1]
		}
	}
	if checkText(string(start), 1) != nil {
		c.Shown, start = "none", nil
	}
	c.Start, c.StartBytes = string(start), len(start)
	return c, err
}
