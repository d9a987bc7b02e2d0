package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
)

// shutdownGrace is how long running requests and effects have to finish.
const shutdownGrace = 30 * time.Second

// An engine is the shop, running.
type engine struct {
	*system.System
	db       database
	shop     *backend.Shop
	webhooks *webhook.Sender
}

type database interface {
	store.Store
	io.Closer
}

func start(ctx context.Context, o options, log *slog.Logger) (e engine, err error) {
	if e.db, err = openDatabase(ctx, o); err != nil {
		return e, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.db.Close())
		}
	}()
	if e.shop, err = backend.Open(ctx, e.db); err != nil {
		return e, err
	}
	key, err := e.shop.WebhookKey(ctx)
	if err != nil {
		return e, err
	}
	if e.webhooks, err = webhook.NewSender(webhook.Config{Key: key, AllowPrivateAddresses: o.privateWebhooks}); err != nil {
		return e, err
	}
	config := e.shop.Config()
	config.Webhook, config.Logger = e.webhooks.Send, log
	e.System, err = system.New(config)
	return e, err
}

func openDatabase(ctx context.Context, o options) (database, error) {
	switch name, err := o.database(); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(name, "postgres://") || strings.HasPrefix(name, "postgresql://"):
		return postgres.Open(ctx, name, postgres.Config{})
	case strings.Contains(name, "://"): // not quoted, since it may hold a password
		return nil, errors.New("--db is a URL of an unknown kind; give a file's name, or a URL that starts with postgres://")
	default:
		return sqlite.Open(ctx, name, sqlite.Config{})
	}
}

// stop lets running effects finish, even if ctx has ended, and closes the database.
func (e engine) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	defer e.webhooks.Close()
	return errors.Join(e.Close(ctx), e.shop.Close(), e.db.Close())
}
