package main

import (
	"fmt"
	"testing"

	"github.com/nilscript-go/nilscript/verb"
)

// BenchmarkWidth times each feature, small and large, through each interface that offers it.
func BenchmarkWidth(b *testing.B) {
	command := buildCommand(b)
	eachDatabase(b, func(b *testing.B, kind string) {
		for _, feature := range []struct {
			name  string
			sizes []int
			time  func(b *testing.B, open furnish, size int)
		}{
			{"action", []int{1}, timeAction},
			{"invoice", []int{10, 1000}, timeInvoice},
			{"names", []int{100, 100_000}, timeNames},
			{"verbs", []int{10, 1000}, timeVerbs},
			{"loop", []int{10, 1000}, timeLoop},
			{"steps", []int{2, 200}, timeSteps},
			{"ilang", []int{10, 100_000}, timeILang},
			{"events", []int{1, 1000}, timeEvents},
			{"agents", []int{10, 10_000}, timeAgents},
			{"waiting", []int{20, 20_000}, timeWaiting},
			{"trail", []int{100, 20_000}, timeTrail},
		} {
			for _, size := range feature.sizes {
				b.Run(fmt.Sprint(feature.name, "=", size), func(b *testing.B) {
					feature.time(b, func(verbs ...verb.Verb) *front { return newFront(b, newSite(b, kind, verbs...), command) }, size)
				})
			}
		}
	})
}

// A furnish opens a new front, which has some verbs beside the usual ones.
type furnish func(...verb.Verb) *front
