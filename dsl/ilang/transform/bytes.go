package transform

import (
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/text/runes"
	recode "golang.org/x/text/transform"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// MaxExpanded is the most bytes that EXPN gives, so that a small file cannot fill the disk.
const MaxExpanded = 4 << 30

func isHex(m ilang.Modifiers) (bool, error) {
	if enc := m["enc"]; enc != "" && enc != "hex" && enc != "base64" {
		return false, ilang.Errorf(ilang.UnsupportedFormat, "enc=%q is not an encoding; write base64 or hex", enc)
	}
	return m["enc"] == "hex", nil
}

func encode(m ilang.Modifiers) (work, error) {
	inHex, err := isHex(m)
	return func(v ilang.Value) (ilang.Value, error) {
		return ilang.Written(ilang.Text, func(w io.Writer) error {
			if inHex {
				return v.Write(hex.NewEncoder(w))
			}
			encoder := base64.NewEncoder(base64.StdEncoding, w)
			return cmp.Or(v.Write(encoder), encoder.Close())
		}), nil
	}, err
}

func decode(m ilang.Modifiers) (work, error) {
	inHex, err := isHex(m)
	return func(v ilang.Value) (ilang.Value, error) {
		return unwrapped(v.Decoded(), cmp.Or(m["enc"], "base64"), func(r io.Reader) (io.Reader, error) {
			if r = recode.NewReader(r, runes.Remove(runes.In(unicode.White_Space))); inHex {
				return hex.NewDecoder(r), nil
			}
			return base64.NewDecoder(base64.StdEncoding, r), nil
		}), nil
	}, err
}

func compress(v ilang.Value) (ilang.Value, error) {
	return ilang.Written(ilang.Bytes, func(w io.Writer) error {
		zipper := gzip.NewWriter(w)
		return cmp.Or(v.Write(zipper), zipper.Close())
	}), nil
}

func expand(v ilang.Value) (ilang.Value, error) {
	return unwrapped(v, "gzip", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }), nil
}

// unwrapped streams a value through a decoder.
func unwrapped(v ilang.Value, encoding string, decoder func(io.Reader) (io.Reader, error)) ilang.Value {
	return ilang.Written(ilang.Text, func(w io.Writer) error {
		encoded, err := v.Reader()
		if err != nil {
			return err
		}
		defer encoded.Close()
		decoded, err := decoder(encoded)
		if err == nil {
			var size int64
			if size, err = io.Copy(w, io.LimitReader(decoded, MaxExpanded+1)); size > MaxExpanded {
				return ilang.Errorf(ilang.CapacityExceeded, "the input expands to more than 4 GiB")
			}
		}
		if _, ours := errors.AsType[*ilang.Error](err); ours || err == nil {
			return err
		}
		return ilang.Errorf(ilang.UnsupportedFormat, "the input is not %s: %v", encoding, err)
	})
}

func digest(v ilang.Value) (ilang.Value, error) {
	hash := sha256.New()
	err := v.Write(hash)
	return ilang.Of(hex.EncodeToString(hash.Sum(nil))), err
}

// difference is a unified diff of the input's two parts.
func difference(v ilang.Value) (ilang.Value, error) {
	var texts [][]byte
	for part, err := range v.Parts() {
		if err != nil {
			return v, err
		}
		text, err := part.Text()
		if err != nil {
			return v, err
		}
		if texts = append(texts, []byte(text)); len(texts) > 2 {
			break
		}
	}
	if len(texts) != 2 || !v.IsList() {
		return v, ilang.Errorf(ilang.TypeMismatch, "DIFF needs two values, as in [READ|path=old.txt]=>[DIFF|path=new.txt]")
	}
	return ilang.Of(string(diff.Diff("before", texts[0], "after", texts[1]))), nil
}
