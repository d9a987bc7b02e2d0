package audit

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/store"
)

type (
	receipt struct {
		Proposal   string           `json:"receipt"`
		Checkpoint string           `json:"checkpoint"`
		Records    []provenLine     `json:"records"`
		Texts      []jsontext.Value `json:"texts"`
	}
	provenLine struct {
		line
		Index int64 `json:"index"`
		Proof Proof `json:"proof"`
	}
)

// Receipt returns a JSON document that proves the story of one proposal to
// whoever has the public key: its records, their grants and policies, a signed
// checkpoint, and a proof that each record is under it. It holds the proposal's
// personal values, and nothing of any other's.
func Receipt(ctx context.Context, r store.Reader, proposal string, signer *Signer) ([]byte, error) {
	lines, entries, err := readFile(ctx, r, proposal)
	if err != nil {
		return nil, err
	}
	c, err := Latest(ctx, r)
	if err != nil {
		return nil, err
	}
	out := receipt{Proposal: proposal}
	if out.Checkpoint, err = signer.Sign(c); err != nil {
		return nil, err
	}
	var texts shelf
	texts.makeRoom()
	for i, e := range entries {
		proven := provenLine{line: lines[i], Index: e.Record.Index}
		if proven.Proof, err = ProveRecord(ctx, r, proven.Index, c); err != nil {
			return nil, err
		}
		if proven.Hashes = proven.Hashes[:1]; e.Record.Proposal != proposal {
			proven.Detail = jsontext.Value(auditstore.EmptyValue)
		}
		added, err := texts.stock(&e.Record, storedTexts(ctx, r))
		if err != nil {
			return nil, err
		}
		for _, text := range added {
			out.Texts = append(out.Texts, text)
		}
		out.Records = append(out.Records, proven)
	}
	return json.Marshal(out, jsontext.WithIndent("  "))
}

// OpenReceipt checks a receipt with nothing but a public key, and returns its
// story and the checkpoint under which it is proven.
//
// It proves that these records are in the trail. It cannot prove that the trail
// has no later record of the proposal, such as its reversal.
func OpenReceipt(document []byte, public string) (*Explanation, Checkpoint, error) {
	var in receipt
	document, err := jsonx.FileText(document)
	if err != nil {
		return nil, Checkpoint{}, err
	}
	if err := json.Unmarshal(document, &in); err != nil {
		return nil, Checkpoint{}, fmt.Errorf("audit: that is not a receipt: %w", jsonx.FaultOf(err).In(document))
	}
	c, err := OpenCheckpoint(in.Checkpoint, public)
	if err != nil {
		return nil, Checkpoint{}, err
	}
	entries, err := in.open(c)
	if err != nil {
		return nil, Checkpoint{}, err
	}
	var texts shelf
	texts.makeRoom()
	for _, text := range in.Texts {
		compact(&text)
		texts.add(digest.Of(text), text)
	}
	e, err := explain(in.Proposal, entries, texts.find)
	return e, c, err
}

func (in receipt) open(c Checkpoint) (entries []Entry, err error) {
	for i, l := range in.Records {
		compact(&l.Record, &l.Detail)
		e, err := l.open(l.Index)
		if err == nil {
			err = c.Includes(l.Index, l.Record, l.Proof)
		}
		if err != nil {
			return nil, err
		}
		if !e.Record.filedUnder(in.Proposal) || i > 0 && l.Index <= in.Records[i-1].Index {
			return nil, &TamperError{l.Index, "does not belong at that place in the receipt"}
		}
		entries = append(entries, e)
	}
	return entries, nil
}
