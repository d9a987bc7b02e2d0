package audit

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/store"
)

// A Checkpoint is a trail's Merkle root at one size. Keep one where the store's
// operator cannot change it, and [Verify] will notice any rewriting of the
// records that it covers, a cut tail included.
type Checkpoint struct {
	Workspace string    `json:"workspace"`
	Size      int64     `json:"size"`
	Root      tlog.Hash `json:"root"`
}

// Latest returns a trail's present checkpoint, without verifying the trail.
func Latest(ctx context.Context, r store.Reader) (Checkpoint, error) {
	h, err := readHead(ctx, r)
	if err != nil || h.size == 0 {
		return h.checkpoint(""), err
	}
	last, err := Read(ctx, r, h.size-1, 1)
	if err != nil {
		return Checkpoint{}, err
	}
	if len(last) == 0 {
		return Checkpoint{}, &TamperError{h.size - 1, "is missing"}
	}
	return h.checkpoint(last[0].Record.Workspace), nil
}

// A Signer signs checkpoints with an Ed25519 key.
type Signer struct {
	key note.Signer
}

// NewKeys returns a private key for [NewSigner], and the public key that an
// auditor needs. The name, such as "ledger.example.com", says who signs.
func NewKeys(name string) (private, public string, err error) {
	private, public, err = note.GenerateKey(rand.Reader, name)
	if err == nil {
		_, err = note.NewVerifier(public)
	}
	if err != nil {
		return "", "", fmt.Errorf("audit: %s cannot name a key; give a word with no space or plus sign", jsonx.Quote(name))
	}
	return private, public, nil
}

// NewSigner reads a private key from [NewKeys].
func NewSigner(private string) (*Signer, error) {
	key, err := note.NewSigner(strings.TrimSpace(private))
	if err != nil {
		return nil, errors.New("audit: that is not a private key; one starts with PRIVATE+KEY+")
	}
	return &Signer{key}, nil
}

// originPrefix starts the first line of a signed checkpoint.
const originPrefix = "nilscript audit "

// Sign returns the checkpoint as a signed note: the workspace, the size and the
// root on a line each, as transparency logs write them.
func (s *Signer) Sign(c Checkpoint) (string, error) {
	signed, err := note.Sign(&note.Note{Text: fmt.Sprintf("%s%s\n%d\n%s\n", originPrefix, c.Workspace, c.Size, c.Root)}, s.key)
	if err != nil {
		return "", fmt.Errorf("audit: signing a checkpoint: %w", err)
	}
	return string(signed), nil
}

// ErrSignature means that a checkpoint was altered, or is another key's.
var ErrSignature = errors.New("audit: the checkpoint is not signed by the key")

var lineEnd = regexp.MustCompile(`[ \t\r]+\n`)

// OpenCheckpoint returns the checkpoint in a signed note, if the key signed it.
// The note may have been saved with a byte-order mark, other line endings, or
// spaces at the ends of its lines.
func OpenCheckpoint(signed, public string) (c Checkpoint, err error) {
	key, err := note.NewVerifier(strings.TrimSpace(public))
	if err != nil {
		return c, errors.New("audit: that is not a public key; one looks like name+1a2b3c4d+AbCd…")
	}
	text, err := jsonx.FileText([]byte(signed))
	if err != nil {
		return c, err
	}
	text = lineEnd.ReplaceAll(bytes.TrimSpace(text), []byte("\n"))
	n, err := note.Open(append(text, '\n'), note.VerifierList(key))
	if err != nil {
		return c, fmt.Errorf("%w %s: %w", ErrSignature, key.Name(), err)
	}
	if lines := strings.Split(n.Text, "\n"); len(lines) == 4 && strings.HasPrefix(lines[0], originPrefix) {
		size, badSize := strconv.ParseInt(lines[1], 10, 64)
		root, badRoot := tlog.ParseHash(lines[2])
		if badSize == nil && badRoot == nil {
			return Checkpoint{strings.TrimPrefix(lines[0], originPrefix), size, root}, nil
		}
	}
	return c, errors.New("audit: the signed note is not a checkpoint of an audit trail")
}
