package niltemporal

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// longest returns a run of the most actions allowed, each with a preview that has so many random words.
func longest(words int) *execution {
	rng := rand.New(rand.NewPCG(1, 2))
	x := &execution{machine: &machine.Machine{}}
	for i := range MaxSteps {
		id, text := fmt.Sprintf("p_%016x%016x%016x", 1<<60+i<<24+rng.IntN(1<<24), rng.Uint64(), rng.Uint64()), "Requested by g_ops: Issue an invoice to"
		for range words {
			text += fmt.Sprintf(" %x", rng.Uint32())
		}
		x.Journal = append(x.Journal, machine.Entry{Number: i + 1, Effect: &machine.Effect{Below: i, Token: id}, Step: run.Step{
			Node: "step_3", Type: dsl.Action, Loop: []int{i / 100, i % 100}, Outcome: run.StepDone, Verb: "services.create_invoice",
			Proposal: id, Tier: nilwire.Low, Text: text, Entity: &nilwire.Entity{Type: "invoice", ID: fmt.Sprintf("INV-%x", rng.Uint64())},
		}})
	}
	return x
}

func TestTheLongestRunFitsInAPayloadIfNeedBeWithoutItsPreviews(t *testing.T) {
	for words, keepsText := range map[int]bool{4: true, 40: false} {
		x := longest(words)
		packed, err := x.report()
		require.NoError(t, err)
		report, err := unpack[run.Report](packed)
		require.NoError(t, err)
		require.Len(t, report.Effects, MaxSteps)
		assert.Equal(t, keepsText, report.Effects[0].Text != "")

		_, err = x.lightened(func(journal []machine.Entry) ([]byte, error) { return pack(baton{Journal: journal}) })
		assert.NoError(t, err)
	}
}
