//go:build unix

package crash

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

const callers = 12

// A load is agents and owners at work. It remembers every answer that they get.
type load struct {
	*rig
	ctx     context.Context
	running sync.WaitGroup
	serial  atomic.Int64

	generating     context.Context // ends when no more jobs may start
	stopGenerating context.CancelFunc

	answered    chan struct{} // gets a value for each answer, if a receiver is waiting
	suspensions []suspension  // written by one goroutine of running

	mu       sync.Mutex
	answers  []answer
	pending  []*job         // waiting for time to pass
	errors   map[string]int // that the engine returned
	cutShort int            // calls whose node died
}

// An answer is what the engine has acknowledged.
type answer struct {
	Sentence, Proposal string
	State              nilwire.State
	Effect             string
}

func (r *rig) startLoad() *load {
	l := &load{rig: r, ctx: r.t.Context(), errors: map[string]int{}, answered: make(chan struct{})}
	l.generating, l.stopGenerating = context.WithCancel(l.ctx)
	for caller := range uint64(callers) {
		random := rand.New(rand.NewPCG(1, caller))
		l.running.Go(func() {
			for l.generating.Err() == nil {
				l.work(l.next(random))
			}
		})
	}
	r.t.Cleanup(l.running.Wait)
	return l
}

// next returns a new job, or now and then the one that has waited longest.
func (l *load) next(random *rand.Rand) *job {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pending) == 0 || random.IntN(3) > 0 {
		return newJob(l.name("purchase"), random)
	}
	j := l.pending[0]
	l.pending = l.pending[1:]
	return j
}

func (l *load) work(j *job) {
	if !j.advance(l) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.pending = append(l.pending, j)
	}
}

// finish starts no more jobs, and lets time pass until all have ended and every
// event is delivered.
func (l *load) finish() {
	l.stopGenerating()
	l.running.Wait()
	for round := 0; len(l.pending) > 0; round++ {
		require.Less(l.t, round, 20, "%d jobs never end, such as %+v", len(l.pending), l.pending[0])
		l.advance(10 * time.Minute)
		jobs := l.pending
		l.pending = nil
		for _, j := range jobs {
			l.work(j)
		}
	}
	l.advance(10 * time.Minute)
}

func (l *load) name(kind string) string { return fmt.Sprintf("%s_%08d", kind, l.serial.Add(1)) }

// ask repeats a sentence until it is answered, or the test has ended.
func ask[In, Out any](l *load, r route[sentence[In], Out], workspace string, body In) (id string, out Out) {
	for l.ctx.Err() == nil {
		id = l.name("sentence")
		out, err := r.call(l.ctx, l.address, sentence[In]{nilwire.Header{ID: id, Workspace: workspace}, body})
		if err == nil {
			return id, out
		}
		l.fail(err)
	}
	return "", out
}

func (l *load) fail(err error) {
	defer l.reach(afterError)
	l.mu.Lock()
	defer l.mu.Unlock()
	if remote, ok := errors.AsType[remoteError](err); ok {
		l.errors[string(remote)]++
	} else {
		l.cutShort++
	}
}

// offer asks for a proposal, and returns its id unless it is refused.
func offer[In any](l *load, r route[sentence[In], nilwire.Proposal], workspace string, body In) string {
	id, p := ask(l, r, workspace, body)
	l.acknowledge(answer{Sentence: id, Proposal: p.ID})
	return p.ID
}

// move asks for a change of state.
func move[In any](l *load, r route[sentence[In], nilwire.Status], workspace string, body In) nilwire.Status {
	id, status := ask(l, r, workspace, body)
	l.acknowledge(answer{id, status.Proposal, status.State, entityOf(status.Result)})
	return status
}

func (l *load) acknowledge(a answer) {
	defer l.reach(afterAnswer)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers = append(l.answers, a)
	select {
	case l.answered <- struct{}{}:
	default:
	}
}

func entityOf(r *nilwire.Result) string {
	if r == nil || r.Entity == nil {
		return ""
	}
	return r.Entity.ID
}
