package main

import (
	"github.com/nilscript-go/nilscript/conformance/checklist"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// readSamples returns a server that has only its samples and its queries.
func readSamples(text []byte) (checklist.Server, error) {
	return jsonx.ReadFile(text, func(n jsonx.Node) checklist.Server {
		file := n.Object().Only("samples", "observe")
		return checklist.Server{
			Samples: jsonx.List(file.Need("samples"), readSample),
			Observe: jsonx.List(file.Get("observe"), readQuery),
		}
	})
}

func readSample(n jsonx.Node) checklist.Sample {
	o := n.Object().Only("verb", "args", "ref", "ambiguous", "hint")
	return checklist.Sample{
		Verb: o.Need("verb").Text(), Args: string(o.Need("args").RawObject()),
		Ref: o.Get("ref").Text(), Ambiguous: o.Get("ambiguous").Text(), Hint: o.Get("hint").Text(),
	}
}

func readQuery(n jsonx.Node) nilwire.Query {
	o := n.Object().Only("verb", "args")
	return nilwire.Query{Verb: o.Need("verb").Text(), Args: o.Get("args").RawObject()}
}
