package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// playStory shows an agent and an owner at work, on a database that is gone afterwards.
func playStory(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "shop-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	e, err := start(ctx, options{db: filepath.Join(dir, "shop.db")}, slog.Default())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.stop(ctx)) }()

	assistant := grant.Grant{
		ID: "assistant", Workspace: "ws_demo", Audience: grant.Owner, Attended: true,
		Scopes: []string{"services.*", "commerce.record_payment", "commerce.create_purchase_order", "commerce.delete_product"},
		Budgets: []grant.Budget{
			grant.Actions(100, grant.Day),
			grant.Money(nilwire.MustMoney("5000", "SAR"), grant.Lifetime),
		},
	}
	s := &stage{ctx: ctx, out: out, agent: e.Speaker(assistant.Workspace, assistant.ID), owner: e.Owner(assistant.Workspace, "story")}
	if err := errors.Join(e.shop.Seed(ctx, assistant.Workspace), s.owner.LoadGrant(ctx, assistant)); err != nil {
		return err
	}
	tell(s)
	return s.err
}

func tell(s *stage) {
	s.printf("An assistant works in a shop, under a grant of a few verbs and 5,000 SAR.\n")

	s.scene("The agent invents an amount. The preview has the order's own")
	payment := s.propose("commerce.record_payment", `{"order_id": "SO-1001", "event": "captured", "amount": 999999}`)

	s.scene("A HIGH action waits for the owner")
	s.commit(payment, "payment-1")
	s.decide(payment, approve)

	s.scene("The agent retries. Nothing is paid twice")
	s.commit(payment, "payment-1")

	s.scene("The system asks rather than guesses")
	s.propose("services.create_invoice", `{"party_id": "acme", "amount": 400, "currency": "SAR"}`)

	s.scene("What the grant does not list is denied")
	s.propose("commerce.process_refund", `{"refund_target": {"type": "order", "id": "SO-1002"}}`)

	s.scene("The budget counts the cost on record")
	s.propose("commerce.create_purchase_order", `{"sku": "TSHIRT-01", "qty": 1000}`)

	s.scene("A CRITICAL action cools after its approval, and can still be stopped")
	deletion := s.propose("commerce.delete_product", `{"product_id": "ceramic mug"}`)
	s.commit(deletion, "deletion-1")
	s.decide(deletion, approve)
	s.decide(deletion, reject)

	s.scene("A mistake is rolled back")
	client := s.propose("services.create_client", `{"name": "Layla", "phone": "050 000 0110"}`)
	s.commit(client, "client-1")
	s.commit(s.rollback(client), "client-1-undo")

	s.scene("A sent message cannot be unsent, and the system says so")
	message := s.propose("services.send_followup", `{"party_id": "احمد", "message": "شكرًا، استلمنا دفعتك"}`)
	s.commit(message, "message-1")
	s.rollback(message)

	s.scene("The audit trail explains the payment")
	s.explain(payment)
}
