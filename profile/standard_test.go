package profile_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/validate"
	"github.com/nilscript-go/nilscript/verb"
)

// A declared is a verb's schema, and a way to read args into its Go type.
type declared struct {
	schema json.RawMessage
	decode func([]byte) error
}

func write[A, F any](w verb.Write[A, F], _ error) declared { return declared{w.Args, decode[A]} }
func read[A, R any](r verb.Read[A, R], _ error) declared   { return declared{r.Args, decode[A]} }

func decode[A any](args []byte) error { return jsonx.Unmarshal(args, new(A)) }

func TestOurArgsAgreeWithTheStandardsOnGeneratedInput(t *testing.T) {
	for name, ours := range map[string]declared{
		"commerce-v1/create_coupon":           write(commerce.CreateCoupon{}.Write()),
		"commerce-v1/create_product":          write(commerce.CreateProduct{}.Write()),
		"commerce-v1/delete_product":          write(commerce.DeleteProduct{}.Write()),
		"commerce-v1/process_refund":          write(commerce.ProcessRefund{}.Write()),
		"commerce-v1/record_fulfillment":      write(commerce.RecordFulfillment{}.Write()),
		"commerce-v1/record_payment":          write(commerce.RecordPayment{}.Write()),
		"commerce-v1/send_message":            write(commerce.SendMessage{}.Write()),
		"commerce-v1/update_product":          write(commerce.UpdateProduct{}.Write()),
		"commerce-v1/update_product_quantity": write(commerce.UpdateProductQuantity{}.Write()),
		"services-v1/create_client":           write(services.CreateClient{}.Write()),
		"services-v1/create_invoice":          write(services.CreateInvoice{}.Write()),
		"services-v1/create_payment_link":     write(services.CreatePaymentLink{}.Write()),
		"services-v1/draft_proposal":          write(services.DraftProposal{}.Write()),
		"services-v1/list_clients":            read(services.ListClients{}.Read()),
		"services-v1/send_followup":           write(services.SendFollowup{}.Write()),
		"services-v1/send_proposal":           write(services.SendProposal{}.Write()),
	} {
		t.Run(name, func(t *testing.T) {
			theirs := standard.Schema(t, "profiles/"+name+".json")
			args, err := validate.NewArgs(ours.schema, nil)
			require.NoError(t, err)

			// Input is drawn from both schemas, so that each tries the other's members.
			var outlines [2]outline
			require.NoError(t, json.Unmarshal(ours.schema, &outlines[0]))
			require.NoError(t, json.Unmarshal(standard.Read(t, "standard/nil/profiles/"+name+".json"), &outlines[1]))
			random, verdicts := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
			for i := range 3000 {
				sent := nilwire.Args(outlines[i%2].object(random))
				checked, refusal := args.Check(sent)
				require.Equal(t, theirs(sent) == nil, refusal == nil, "%s: we say %v, and the standard %v", sent, refusal, theirs(sent))
				if verdicts[refusal == nil]++; refusal == nil {
					require.NoError(t, ours.decode(checked), "%s", sent)
				}
			}
			assert.Greater(t, min(verdicts[true], verdicts[false]), 100)
		})
	}
}

// An outline is as much of a schema as it takes to aim at its edges.
type outline struct {
	Type, Format, Pattern string
	Enum, Required        []string
	Items                 *outline
	Properties            map[string]outline
}

func (o outline) object(random *rand.Rand) map[string]any {
	members := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
		percent := 40
		if slices.Contains(o.Required, name) {
			percent = 95
		}
		if random.IntN(100) < percent {
			members[name] = o.Properties[name].value(random)
		}
	}
	if random.IntN(20) == 0 {
		members["workspace"] = "ws_other"
	}
	return members
}

func (o outline) value(random *rand.Rand) any {
	pick := func(texts ...string) json.RawMessage { return json.RawMessage(texts[random.IntN(len(texts))]) }
	switch {
	case random.IntN(8) == 0:
		return pick(`null`, `true`, `-1`, `0`, `0.5`, `1`, `2.0`, `""`, `"x"`, `"12"`, `"sar"`, `"2026-02-30"`, `[]`, `[1]`, `{}`)
	case o.Enum != nil:
		return o.Enum[random.IntN(len(o.Enum))]
	case o.Type == "object":
		return o.object(random)
	case o.Type == "array":
		return []any{o.Items.value(random), o.Items.value(random)}[:1+random.IntN(2)]
	case o.Type == "boolean":
		return true
	case o.Type != "string":
		return 3
	case o.Pattern != "":
		return "SAR"
	}
	return map[string]string{
		"": "some text", "email": "a@example.com", "uri": "https://example.com/a", "date": "2026-02-01", "date-time": "2026-02-01T10:00:00+03:00",
	}[o.Format]
}
