package profile_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func start(v verb.Verb) error {
	_, err := system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{v}})
	return err
}

func TestNoVerbStartsUnbound(t *testing.T) {
	for _, v := range []verb.Verb{
		commerce.CreateCoupon{},
		commerce.CreateProduct{},
		commerce.DeleteProduct{},
		commerce.GetCustomer{},
		commerce.GetOrder{},
		commerce.GetOrders{},
		commerce.GetProduct{},
		commerce.GetProducts{},
		commerce.ProcessRefund{},
		commerce.RecordFulfillment{},
		commerce.RecordPayment{},
		commerce.SendMessage{},
		commerce.UpdateProduct{},
		commerce.UpdateProductQuantity{},
		services.CreateClient{},
		services.CreateInvoice{},
		services.CreatePaymentLink{},
		services.DraftProposal{},
		services.ListClients{},
		services.SendFollowup{},
		services.SendProposal{},
	} {
		assert.ErrorContains(t, start(v), fmt.Sprintf("%T ", v))
	}
}

func TestAnIncompleteBindingNamesWhatItLacks(t *testing.T) {
	followup := services.SendFollowup{Clients: profile.Lookup[profile.Contact]{Search: contacts(nil).Search}, Channel: "fax"}
	assert.ErrorContains(t, start(followup), "services.SendFollowup lacks Clients.ByID, Execute, Sent;")

	followup.Clients = contacts(nil)
	followup.Execute = verb.External(func(context.Context, verb.Call, services.Followup) (verb.Outcome, error) { return verb.Outcome{}, nil })
	followup.Sent = func(context.Context, verb.Call, string) (profile.Message, error) { return profile.Message{}, nil }
	assert.ErrorContains(t, start(followup), `has the Channel "fax"; give one of ["whatsapp" "sms" "email"]`)
}
