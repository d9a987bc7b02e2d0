package backend

import (
	"slices"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/verb"
)

// callingCode is that of a phone number written without one.
const callingCode = "966"

// Verbs returns all that agents can do in the shop.
func (s *Shop) Verbs() []verb.Verb {
	return slices.Concat(s.clientVerbs(), s.messageVerbs(), s.catalogVerbs(), s.orderVerbs())
}

func (s *Shop) clients() profile.Lookup[profile.Contact] {
	return profile.Lookup[profile.Contact]{ByID: get(s, db.client), Search: s.named(clientNames)}
}

func (s *Shop) clientVerbs() []verb.Verb {
	clients := s.clients()
	return []verb.Verb{
		commerce.GetCustomer{Customers: clients},
		services.ListClients{Search: s.containing(clientNames), List: s.listed(clientNames)},
		services.CreateClient{
			Dialing: profile.DialingFrom(callingCode),
			Execute: inTx(s, db.addClient),
			Client:  clients.ByID,
			InUse:   get(s, db.clientInUse),
			Delete:  inTx(s, db.deleteClient),
		},
		services.CreateInvoice{
			Clients: clients,
			VAT:     vat,
			Execute: inTx(s, db.addInvoice),
			Invoice: get(s, db.invoice),
			Credit:  inTx(s, db.creditInvoice),
		},
		services.CreatePaymentLink{
			Invoices: profile.Lookup[services.Invoice]{ByID: get(s, db.invoice)},
			Provider: paymentProvider,
			Execute:  inTx(s, db.addPaymentLink),
			Link:     get(s, db.paymentLink),
		},
		services.DraftProposal{Clients: clients, Execute: inTx(s, db.addDraft), Draft: get(s, db.draft)},
	}
}

func (s *Shop) messageVerbs() []verb.Verb {
	return []verb.Verb{
		services.SendProposal{
			Drafts:  profile.Lookup[services.Draft]{ByID: get(s, db.draft), Search: s.named(draftNames)},
			Client:  get(s, db.client),
			Execute: send[services.Offer](s),
			Sent:    get(s, db.message),
		},
		commerce.SendMessage{
			Dialing: profile.DialingFrom(callingCode),
			ByPhone: get(s, db.clientByPhone),
			Channel: profile.WhatsApp,
			Execute: send[commerce.Message](s),
			Sent:    get(s, db.message),
		},
		services.SendFollowup{
			Clients: s.clients(),
			Channel: profile.WhatsApp,
			Execute: send[services.Followup](s),
			Sent:    get(s, db.message),
		},
	}
}

func (s *Shop) catalogVerbs() []verb.Verb {
	products := profile.Lookup[commerce.Product]{ByID: get(s, db.product), Search: s.named(productNames)}
	categories := profile.Lookup[commerce.Category]{ByID: get(s, db.category), Search: s.named(categoryNames)}
	return []verb.Verb{
		commerce.GetProduct{Products: products},
		commerce.GetProducts{Search: s.containing(productNames), List: s.listed(productNames), Product: products.ByID},
		commerce.CreateProduct{
			Currency:   priceCurrency,
			Categories: categories,
			SKUTaken:   get(s, db.skuTaken),
			Execute:    inTx(s, db.addProduct),
			Product:    products.ByID,
			InUse:      get(s, db.productInUse),
			Delete:     inTx(s, db.deleteProduct),
		},
		commerce.UpdateProduct{Products: products, Categories: categories, Execute: inTx(s, db.updateProduct)},
		commerce.UpdateProductQuantity{Products: products, Execute: inTx(s, db.setStock)},
		commerce.DeleteProduct{Products: products, Execute: inTx(s, db.deleteProduct)},
		commerce.CreateCoupon{Limit: discountLimit, Execute: inTx(s, db.addCoupon), Coupon: get(s, db.coupon)},
		stockQuery(products),
		s.purchaseOrder(products),
	}
}

func (s *Shop) orderVerbs() []verb.Verb {
	orders := profile.Lookup[commerce.Order]{ByID: get(s, db.order), Search: s.named(orderNames)}
	return []verb.Verb{
		commerce.GetOrder{Orders: orders},
		commerce.GetOrders{List: s.listOrders, Totals: s.totalOrders},
		commerce.RecordFulfillment{Orders: orders, Execute: inTx(s, db.addFulfillment), Fulfillment: get(s, db.fulfillment)},
		commerce.RecordPayment{
			Orders:     orders,
			Execute:    inTx(s, db.addPayment),
			Payment:    get(s, db.payment),
			Refundable: get(s, db.refundablePayment),
			Refund:     inTx(s, db.addRefund),
			Refunded:   get(s, db.refund),
		},
		commerce.ProcessRefund{
			Orders:   profile.Lookup[commerce.Refundable]{ByID: get(s, db.refundableOrder), Search: orders.Search},
			Payments: profile.Lookup[commerce.Refundable]{ByID: get(s, db.refundablePayment)},
			Execute:  inTx(s, db.addRefund),
			Refunded: get(s, db.refund),
		},
	}
}
