package nilhttp

import (
	"errors"
	"io"
	"net/http"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/system"
)

func (v visit) trail() (any, error) {
	from, badFrom := v.number("from")
	limit, badLimit := v.number("limit")
	if err := errors.Join(badFrom, badLimit); err != nil {
		return nil, err
	}
	entries, err := v.owner.Trail(v.ctx, int64(from), limit)
	return system.List[audit.Entry]{Items: entries}, err
}

func (v visit) verify() (any, error) {
	earlier, err := readBody(v, []string{"checkpoints"}, func(o jsonx.Object) []audit.Checkpoint {
		return jsonx.List(o.Get("checkpoints"), readCheckpoint)
	})
	if err != nil {
		return nil, err
	}
	checkpoint, err := v.owner.Verify(v.ctx, earlier...)
	if tampered, ok := errors.AsType[*audit.TamperError](err); ok {
		return nil, web.Fail(http.StatusConflict, "%v", tampered)
	}
	return checkpoint, err
}

func readCheckpoint(n jsonx.Node) (c audit.Checkpoint) {
	o := n.Object()
	o.Need("size")
	o.Need("root")
	if jsonx.Unmarshal(n.RawObject(), &c) != nil {
		n.Fail("must be a checkpoint as this route gave it, with its root in base64")
	}
	return c
}

// streamed is the answer of a control that has written its own.
type streamed struct{}

// export may fail after it has begun to answer. The export then lacks its last
// line, which whoever verifies it is told.
func (v visit) export() (any, error) {
	v.w.Header().Set("Content-Type", "application/jsonl")
	out := &countingWriter{to: web.Impatient(v.w, v.r)}
	if _, err := v.owner.Export(v.ctx, out); err != nil && out.written == 0 {
		return nil, err
	}
	return streamed{}, nil
}

type countingWriter struct {
	to      io.Writer
	written int
}

func (w *countingWriter) Write(data []byte) (int, error) {
	w.written += len(data)
	return w.to.Write(data)
}

func (v visit) erase() (any, error) {
	var proposals []string
	person, err := readBody(v, []string{"person", "proposals"}, func(o jsonx.Object) string {
		proposals = jsonx.List(o.Get("proposals"), jsonx.Node.Text)
		return o.Need("person").Text()
	})
	if err != nil {
		return nil, err
	}
	return v.owner.Erase(v.ctx, person, proposals...)
}

func (v visit) offboard() (any, error) {
	window, err := v.seconds("export_window_seconds")
	if err != nil {
		return nil, err
	}
	return nil, v.owner.Offboard(v.ctx, window)
}
