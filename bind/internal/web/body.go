package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// How long a body may take to arrive and to leave, unless the host's server has
// timeouts of its own.
const (
	ReadTimeout  = 10 * time.Second
	WriteTimeout = time.Minute
)

// Server returns the server that took the request, or nil.
func Server(r *http.Request) *http.Server {
	s, _ := r.Context().Value(http.ServerContextKey).(*http.Server)
	return s
}

// A host's middleware may hide the connection. Its server's timeouts must then serve.
func limitReadTime(w http.ResponseWriter, r *http.Request) {
	if s := Server(r); s != nil && s.ReadTimeout == 0 && r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(ReadTimeout))
	}
}

// limitWriteTime keeps a caller that does not read from holding its answer for good.
func limitWriteTime(w http.ResponseWriter, r *http.Request) {
	if s := Server(r); s != nil && s.WriteTimeout == 0 {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(WriteTimeout))
	}
}

// Impatient returns a writer, for another package's handler, each of whose writes is bounded in time.
func Impatient(w http.ResponseWriter, r *http.Request) http.ResponseWriter { return impatient{w, r} }

type impatient struct {
	http.ResponseWriter
	request *http.Request
}

func (w impatient) Write(data []byte) (int, error) {
	limitWriteTime(w.ResponseWriter, w.request)
	return w.ResponseWriter.Write(data)
}

func (w impatient) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// ErrTooLarge is the error of [ReadAll] for a body over its limit.
var ErrTooLarge = errors.New("the body is over the size limit")

// ReadAll reads a body of up to limit bytes, whose declared length is -1 if
// unknown. Memory follows what arrives, not what was declared.
func ReadAll(body io.Reader, declared, limit int64) ([]byte, error) {
	const trusted = 32 << 10
	if declared > limit {
		return nil, ErrTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, min(declared, trusted)+bytes.MinRead))
	n, err := data.ReadFrom(io.LimitReader(body, limit+1))
	if n > limit {
		return nil, ErrTooLarge
	}
	return data.Bytes(), err
}

// ReadBody reads a request's body, of up to the size of a sentence. Its problem
// carries a MALFORMED refusal.
func ReadBody(r *http.Request) ([]byte, *Problem) { return ReadFramed(r, nilwire.MaxSentenceBytes) }

// ReadFramed is [ReadBody] for a sentence inside a message of up to limit bytes.
func ReadFramed(r *http.Request, limit int64) ([]byte, *Problem) {
	data, err := ReadAll(r.Body, r.ContentLength, limit)
	_, overHostLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return data, nil
	case errors.Is(err, ErrTooLarge) || overHostLimit:
		return nil, Refused(http.StatusRequestEntityTooLarge, nilwire.Refuse(nilwire.CodeMalformed, "the text is over the size limit of 1 MiB"))
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, Refused(http.StatusRequestTimeout, nilwire.Refuse(nilwire.CodeMalformed, "the body took too long to arrive"))
	default:
		return nil, Malformed("", "the body is cut short")
	}
}

// Marshal writes a reply. Text that is not UTF-8, as a backend's records may
// hold, goes out with replacement characters.
func Marshal(v any) ([]byte, error) {
	if wire, ok := v.(json.Marshaler); ok {
		return wire.MarshalJSON() // which has checked its text already
	}
	return json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// WriteJSON answers with a value. If that has no JSON form, it writes nothing.
func WriteJSON(w http.ResponseWriter, r *http.Request, status int, v any) error {
	return write(w, r, status, "application/json", v)
}

func write(w http.ResponseWriter, r *http.Request, status int, mediaType string, v any) error {
	data, err := Marshal(v)
	if err != nil {
		return err
	}
	limitWriteTime(w, r)
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // a caller that has gone can be told nothing
	return nil
}
