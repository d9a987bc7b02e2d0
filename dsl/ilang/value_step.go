package ilang

import (
	"context"
	"io"
)

// from makes a value that is read later stop with ctx, and blame its own step.
func (v Value) from(ctx context.Context, s Step) Value {
	if open := v.open; open != nil {
		v.open = func() (io.ReadCloser, error) {
			r, err := open()
			return readCloser{stepReader{ctx, s, r}, r}, s.blame(err)
		}
	}
	if list := v.list; list != nil {
		v.list = func(yield func(any, error) bool) {
			for item, err := range list {
				if err != nil {
					err = s.blame(err)
				}
				if !yield(item, err) {
					return
				}
			}
		}
	}
	return v
}

type stepReader struct {
	ctx  context.Context
	step Step
	r    io.Reader
}

func (r stepReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.r.Read(p)
	return n, r.step.blame(err)
}
