package niltemporal

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
)

// An execution drives a machine for as long as one history lasts.
type execution struct {
	baton
	ctx      workflow.Context // outlives a cancellation, which is only one more event
	machine  *machine.Machine
	selector workflow.Selector
	cancel   workflow.Channel // a value in it cancels the run

	unsent        []machine.Command
	scheduled     int // activities so far
	out, outBytes int // of the commands that await their replies

	timerAt   time.Time // zero if no timer is set
	stopTimer workflow.CancelFunc

	// patience is the length of history at which to continue as new.
	patience int
	bulky    bool // the last try at that found the run too large
	outgrown bool // and the history is full, so the run is being cancelled
}

// runPlan is the workflow. It takes a packed baton, and gives a packed report.
func runPlan(ctx workflow.Context, start []byte) ([]byte, error) {
	x := &execution{selector: workflow.NewSelector(ctx), cancel: workflow.NewBufferedChannel(ctx, 1), stopTimer: func() {}}
	x.ctx, _ = workflow.NewDisconnectedContext(ctx)
	var err error
	if unhurried(ctx, func() { err = x.restore(start) }); err != nil {
		panic(err) // which leaves the run for a worker that can read it, where an error would end it
	}
	if err := workflow.SetQueryHandler(ctx, reportQuery, x.report); err != nil {
		return nil, err
	}
	x.listen(ctx)
	for x.step(machine.Tick); ; x.selector.Select(x.ctx) {
		for x.selector.HasPending() && x.out == 0 { // a signal that is not taken here would be lost
			x.selector.Select(x.ctx)
		}
		if x.recall(); x.machine.Ended() {
			return x.report()
		}
		if x.long() && x.out > 0 {
			continue // send nothing more, so that there comes a moment to hand over
		}
		if x.long() {
			if next, ok := x.handOver(); ok {
				return nil, workflow.NewContinueAsNewError(x.ctx, workflowType, next)
			}
			if x.outgrown = x.full(); x.outgrown {
				x.cancel.SendAsync(nil)
				continue
			}
		}
		x.send()
		x.setTimer()
	}
}

func (x *execution) restore(start []byte) (err error) {
	if x.baton, err = unpack[baton](start); err != nil {
		return err
	}
	if x.Format != format {
		return fmt.Errorf("run %q has format %d, and this worker reads only %d; upgrade the worker", x.Program.ID, x.Format, format)
	}
	x.patience = x.HistoryEvents
	if x.machine, err = machine.Load(x.Program, workflow.Now(x.ctx)); err != nil || x.State == nil {
		return err
	}
	return x.machine.Restore(*x.State, func(entry int) json.RawMessage { return x.Journal[entry-1].Output })
}

func (x *execution) listen(ctx workflow.Context) {
	on := func(c workflow.ReceiveChannel, signal machine.Signal) {
		x.selector.AddReceive(c, func(c workflow.ReceiveChannel, _ bool) {
			c.Receive(x.ctx, nil)
			x.step(signal)
		})
	}
	on(workflow.GetSignalChannel(ctx, cancelSignal), machine.Cancel)
	on(workflow.GetSignalChannel(ctx, resumeSignal), machine.Hurry)

	on(x.cancel, machine.Cancel)
	workflow.Go(x.ctx, func(lasting workflow.Context) {
		ctx.Done().Receive(lasting, nil)
		x.cancel.SendAsync(nil)
	})
}

func (x *execution) step(e machine.Event) {
	var entries []machine.Entry
	unhurried(x.ctx, func() { x.unsent, entries = x.machine.Advance(workflow.Now(x.ctx), e, x.unsent) })
	x.Journal = append(x.Journal, entries...)
}

// recall answers from the journal the commands that ask for its entries.
func (x *execution) recall() {
	for {
		i := slices.IndexFunc(x.unsent, func(c machine.Command) bool { return c.Op == machine.Recall })
		if i < 0 {
			return
		}
		c := x.unsent[i]
		x.unsent = slices.Delete(x.unsent, i, i+1)
		x.step(machine.Reply{Task: c.Task, Entry: &x.Journal[c.Entry-1]})
	}
}

func (x *execution) setTimer() {
	at := x.machine.WakeAt()
	if at.Equal(x.timerAt) {
		return
	}
	x.stopTimer()
	if x.timerAt = at; at.IsZero() {
		return
	}
	var ctx workflow.Context
	ctx, x.stopTimer = workflow.WithCancel(x.ctx)
	x.selector.AddFuture(workflow.NewTimer(ctx, max(at.Sub(workflow.Now(ctx)), time.Millisecond)), func(f workflow.Future) {
		if f.Get(x.ctx, nil) == nil {
			x.timerAt = time.Time{}
			x.step(machine.Tick)
		}
	})
}
