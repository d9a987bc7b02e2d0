package niltemporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/internal/speak"
	"github.com/nilscript-go/nilscript/internal/digest"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// silence is how long a worker may be quiet before its sentence counts as unanswered.
const silence = 10 * time.Second

// send schedules as many of the commands as Temporal has room for, and at least
// one. Temporal has recorded all that led to one before it runs.
func (x *execution) send() {
	for len(x.unsent) > 0 {
		c := x.unsent[0]
		text, _ := json.Marshal(c, encoding) // the machine's commands are JSON
		if x.out > 0 && (x.out >= room(workflow.GetInfo(x.ctx)) || x.outBytes+len(text) > maxPayload) {
			return
		}
		x.unsent, x.out, x.outBytes = x.unsent[1:], x.out+1, x.outBytes+len(text)
		x.selector.AddFuture(x.schedule(c, digest.Of(text)), func(f workflow.Future) {
			x.out, x.outBytes = x.out-1, x.outBytes-len(text)
			x.step(x.replyTo(c, f))
		})
	}
}

// schedule puts the command's digest in its activity's id. A replay compares ids
// and not inputs, so an interpreter that has changed would otherwise take the
// recorded reply to one command as that to another.
func (x *execution) schedule(c machine.Command, digest string) workflow.Future {
	var packed []byte
	var err error
	if unhurried(x.ctx, func() { packed, err = pack(c) }); err != nil {
		future, result := workflow.NewFuture(x.ctx)
		result.Set(pack(tooLarge(c, "the step's values are")))
		return future
	}
	x.scheduled++
	return workflow.ExecuteActivity(workflow.WithActivityOptions(x.ctx, workflow.ActivityOptions{
		ActivityID:          fmt.Sprintf("%d-%s-%.16s", x.scheduled, c.Op, digest),
		StartToCloseTimeout: speak.Timeout + silence,
		HeartbeatTimeout:    silence,

		// The interpreter has to know of each sentence that went unanswered, since a
		// refusal of its repeat then proves nothing.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	}), activityType, x.Program.Workspace, x.Program.Grant, packed)
}

func (x *execution) replyTo(c machine.Command, f workflow.Future) (reply machine.Reply) {
	var packed []byte
	err := f.Get(x.ctx, &packed)
	if err == nil {
		unhurried(x.ctx, func() { reply, err = unpack[machine.Reply](packed) })
	}
	if err != nil {
		return machine.Reply{Task: c.Task, Lost: err.Error()}
	}
	return reply
}

// speak is the activity. It takes a packed command, and gives a packed reply.
func (r *Runner) speak(ctx context.Context, workspace, grant string, packed []byte) ([]byte, error) {
	c, err := unpack[machine.Command](packed)
	if err != nil {
		return nil, err
	}
	reply := make(chan machine.Reply, 1)
	go func() { reply <- r.mouth.Do(ctx, workspace, grant, c, nil) }()
	heart := time.NewTicker(silence / 10)
	defer heart.Stop()
	for {
		select {
		case answer := <-reply:
			return packReply(c, answer)
		case <-heart.C:
			activity.RecordHeartbeat(ctx)
		}
	}
}

// packReply does not let an answer that is too large pass for a lost one, which
// would be asked for again. The state of a proposal always gets through: it is
// then a later step that fails, if it reads the result's data.
func packReply(c machine.Command, reply machine.Reply) ([]byte, error) {
	packed, err := pack(reply)
	switch {
	case !errors.Is(err, errTooLarge):
		return packed, err
	case reply.State == "":
		return pack(tooLarge(c, "the answer is"))
	default:
		reply.Result.Data = nil
		return pack(reply)
	}
}

func tooLarge(c machine.Command, what string) machine.Reply {
	return machine.Reply{Task: c.Task, Refusal: nilwire.Refuse(nilwire.CodeInvalidArgs, "%s %v", what, errTooLarge)}
}
