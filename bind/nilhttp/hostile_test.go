package nilhttp_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// begin sends the head of a request and the first byte of its body.
func begin(t *testing.T, conn net.Conn, bearer string, length int) {
	_, err := fmt.Fprintf(conn, "POST /nil/v0.1/propose HTTP/1.1\r\nHost: till\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n{", bearer, length)
	require.NoError(t, err)
}

func statusOn(t *testing.T, conn net.Conn) int {
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	defer conn.Close()
	return resp.StatusCode
}

// letServerHangUp moves the test's clock past the pause with which a server closes a connection.
func letServerHangUp() { time.Sleep(time.Minute) }

func heapInUse() int {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

func TestSlowBodiesTimeOutAndHoldLittleWhileOthersAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const callers = 200
		s := newSite(t)
		pipe := wiretest.NewPipe(t, &http.Server{Handler: s.handler})
		start, before := time.Now(), heapInUse()
		var slow []net.Conn
		for range callers {
			conn := must(pipe.Dial())
			begin(t, conn, s.bearer, nilwire.MaxSentenceBytes)
			slow = append(slow, conn)
		}
		synctest.Wait()
		assert.Less(t, (heapInUse()-before)/callers, 100<<10, "each has declared 1 MiB")

		other := s.client(nil, nilhttp.ClientConfig{Transport: pipe.Transport})
		assert.Equal(t, nilwire.StateExecuted, s.Do(other, note.Verb, note.Args).State)
		assert.Zero(t, time.Since(start))
		for _, conn := range slow {
			assert.Equal(t, http.StatusRequestTimeout, statusOn(t, conn))
		}
		assert.Equal(t, 10*time.Second, time.Since(start))
		assert.Equal(t, nilwire.CodeMalformed, s.Last().Code)
		letServerHangUp()
	})
}

func TestTheHostsOwnReadTimeoutStands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t), time.Now()
		conn := must(wiretest.NewPipe(t, &http.Server{Handler: s.handler, ReadTimeout: time.Second}).Dial())
		begin(t, conn, s.bearer, 100)
		assert.Equal(t, http.StatusRequestTimeout, statusOn(t, conn))
		assert.Equal(t, time.Second, time.Since(start))
		letServerHangUp()
	})
}

func TestAStrangerOrAnOversizedBodyIsRefusedWithoutWaitingForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t), time.Now()
		pipe := wiretest.NewPipe(t, &http.Server{Handler: s.handler})
		stranger, large := must(pipe.Dial()), must(pipe.Dial())
		begin(t, stranger, "nobody", 100)
		begin(t, large, s.bearer, nilwire.MaxSentenceBytes+1)
		assert.Equal(t, http.StatusUnauthorized, statusOn(t, stranger))
		assert.Equal(t, http.StatusRequestEntityTooLarge, statusOn(t, large))
		assert.Zero(t, time.Since(start))
		letServerHangUp()
	})
}

func TestACallerThatDoesNotReadItsAnswerIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start, served := newSite(t), time.Now(), make(chan struct{})
		conn := must(wiretest.NewPipe(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.handler.ServeHTTP(w, r)
			close(served)
		})}).Dial())
		r := must(http.NewRequest(http.MethodPost, wiretest.PipeURL+"/nil/v0.1/query",
			strings.NewReader(envelope(nilwire.QUERY, `{"verb": "till.dump", "args": {"bytes": 100000}}`))))
		r.Header.Set("Authorization", "Bearer "+s.bearer)
		require.NoError(t, r.Write(conn))
		<-served
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

// An endless body has no declared length, and counts what is taken from it.
type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) {
	e.taken += len(p)
	return len(p), nil
}

func TestAnEndlessBodyIsReadOnlyToTheLimit(t *testing.T) {
	s, body := newSite(t), &endless{}
	r := httptest.NewRequest(http.MethodPost, "/nil/v0.1/propose", body)
	r.Header.Set("Authorization", "Bearer "+s.bearer)
	a := answer{httptest.NewRecorder(), t}
	s.handler.ServeHTTP(a, r)
	a.isProblem(http.StatusRequestEntityTooLarge, nilwire.CodeMalformed)
	assert.Equal(t, nilwire.MaxSentenceBytes+1, body.taken)
}

func TestASentenceAtTheLimitIsTakenAndOnePastAnyLimitIsNot(t *testing.T) {
	s := newSite(t)
	full := envelope(nilwire.PROPOSE, noteBody)
	full += strings.Repeat(" ", nilwire.MaxSentenceBytes-len(full))
	s.send("POST propose", full).is(http.StatusOK)
	s.send("POST propose", full+" ").isProblem(http.StatusRequestEntityTooLarge, nilwire.CodeMalformed)

	for args, limit := range map[string]string{
		`{"a": ` + strings.Repeat("[", 500_000):       "32 levels",
		`{"a": 1e99999999}`:                           "±64",
		`{"a": ` + strings.Repeat("9", 500_000) + `}`: "64 characters",
		`{"` + strings.Repeat("k", 500_000) + `": 1}`: "256 bytes",
	} {
		a := s.say(nilwire.QUERY, `{"verb": "till.echo", "args": `+args+`}`).isProblem(http.StatusBadRequest, nilwire.CodeMalformed)
		assert.Contains(t, a.at("detail"), limit)
		assert.Less(t, a.Body.Len(), 1000)
	}
}

func TestATruncatedRequestIsRefusedAndRecorded(t *testing.T) {
	s := newSite(t)
	server := httptest.NewServer(s.handler)
	defer server.Close()
	conn := must(net.Dial("tcp", server.Listener.Addr().String())).(*net.TCPConn)
	whole := envelope(nilwire.PROPOSE, noteBody)
	begin(t, conn, s.bearer, len(whole)+1)
	must(io.WriteString(conn, whole[1:])) // a whole sentence, but less than was promised
	require.NoError(t, conn.CloseWrite())

	assert.Equal(t, http.StatusBadRequest, statusOn(t, conn))
	assert.Equal(t, nilwire.CodeMalformed, s.Last().Code)
}

func FuzzAnyBodyGetsASentenceOrAProblem(f *testing.F) {
	f.Add(uint8(0), envelope(nilwire.PROPOSE, noteBody))
	f.Add(uint8(1), envelope(nilwire.COMMIT, `{"proposal": "p_12345678", "idempotency_key": "12345678"}`))
	f.Add(uint8(2), envelope(nilwire.QUERY, `{"verb": "till.echo", "args": {"a": [1.5, null]}}`))
	f.Add(uint8(3), envelope(nilwire.ROLLBACK, `{"compensation_token": "12345678", "reason": "saga_unwind"}`))
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		a := newSite(t).send(speakerRoutes[route%4], body)
		require.Contains(t, []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden}, a.Code, "%s", a.Body)
		require.NotEmpty(t, a.at("nil")+a.at("data")+a.at("code"))
	})
}
