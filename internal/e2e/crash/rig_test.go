//go:build unix

package crash

import (
	"context"
	"database/sql"
	"encoding/json"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
)

// A moment is a kind of progress, at which the test may strike.
type moment string

const (
	afterAnswer moment = "an answer"
	afterError  moment = "an error"
	afterEvent  moment = "an event's arrival"
)

func beforeCharge(verb string) moment { return moment("a call of " + verb + " on its way") }
func afterCharge(verb string) moment  { return moment("a charge by " + verb + ", unanswered") }

// A rig is a node in a child process, with all that surrounds it.
type rig struct {
	t        *testing.T
	settings settings
	gateway  *gateway

	// The socket belongs to the rig and each child inherits it, so a call made
	// while there is no child waits for the next.
	socket  *os.File
	address string
	child   *exec.Cmd

	killCount   atomic.Int64
	barrierPool *sql.DB // for killDuringCommit

	mu   sync.Mutex
	trap *trap
}

// A trap springs when its moment has come so many times.
type trap struct {
	moment moment
	count  int
	spring func() (killed bool)
	sprung chan struct{}
}

func newRig(t *testing.T, db testdb.DB, tightLimit int64) *rig {
	t.Helper()
	r := &rig{t: t}
	r.gateway = &gateway{reach: r.reach, first: map[string]effect{}}
	server := httptest.NewServer(r.gateway.handler())
	t.Cleanup(server.Close)
	r.settings = settings{Store: db.Name, DSN: db.DSN, Gateway: server.URL}
	r.inspect(func(n *node) { require.NoError(t, n.furnish(t.Context(), tightLimit)) })

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	r.address = "http://" + listener.Addr().String()
	r.socket, err = listener.File()
	require.NoError(t, err)
	t.Cleanup(func() {
		if r.child != nil && r.child.ProcessState == nil {
			r.kill()
		}
		r.socket.Close()
	})
	return r
}

// inspect opens the database in this process.
func (r *rig) inspect(look func(*node)) {
	r.settings.Ahead = r.gateway.advance(0)
	n, err := openNode(r.t.Context(), r.settings)
	require.NoError(r.t, err)
	defer func() { require.NoError(r.t, n.close(context.WithoutCancel(r.t.Context()))) }()
	look(n)
}

// start starts a child, as if after some time.
func (r *rig) start(later time.Duration) {
	r.settings.Ahead = r.gateway.advance(later)
	text, err := json.Marshal(r.settings)
	require.NoError(r.t, err)
	self, err := os.Executable()
	require.NoError(r.t, err)

	r.child = exec.Command(self)
	r.child.Env = append(os.Environ(), settingsVariable+"="+string(text))
	r.child.ExtraFiles, r.child.Stderr = []*os.File{r.socket}, os.Stderr
	_, err = r.child.StdinPipe() // it closes if this process dies, and the child then leaves
	require.NoError(r.t, err)
	require.NoError(r.t, r.child.Start())
}

// kill sends SIGKILL, and returns once the child has died of that.
func (r *rig) kill() bool {
	_ = r.child.Process.Signal(syscall.SIGKILL) // the status below tells whether it worked
	_ = r.child.Wait()
	r.killCount.Add(1)
	if status, _ := r.child.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		r.t.Errorf("the node ended by itself: %v", r.child.ProcessState)
	}
	return true
}

// advance moves the time on under a living child, which does all that comes due.
func (r *rig) advance(d time.Duration) {
	_, err := advanceRoute.call(r.t.Context(), r.address, r.gateway.advance(d))
	require.NoError(r.t, err)
}

// await returns once a moment has come so many times.
func (r *rig) await(m moment, count int) {
	r.t.Helper()
	r.strike(m, count, func() bool { return false })
}

// strike is await, but runs spring at that very moment, before whatever has
// reached it can go on.
func (r *rig) strike(m moment, count int, spring func() (killed bool)) {
	r.t.Helper()
	t := &trap{m, count, spring, make(chan struct{})}
	r.set(t)
	select {
	case <-t.sprung:
	case <-time.After(2 * time.Minute):
		r.set(nil)
		r.t.Fatalf("the load has stalled: it never came to %s", m)
	}
}

func (r *rig) set(t *trap) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trap = t
}

func (r *rig) reach(m moment) (killed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.trap
	if t == nil || t.moment != m {
		return false
	}
	if t.count--; t.count > 0 {
		return false
	}
	r.trap = nil
	defer close(t.sprung)
	return t.spring()
}
