-- The shop's tables, for SQLite and PostgreSQL alike. Every row belongs to a
-- workspace, and every amount is in the minor unit of its currency.

CREATE TABLE IF NOT EXISTS shop_workspaces (
	workspace TEXT NOT NULL PRIMARY KEY
);

CREATE TABLE IF NOT EXISTS shop_keys (
	workspace TEXT NOT NULL PRIMARY KEY,
	secret    TEXT NOT NULL
);

-- One row for each name, code and word by which a record can be found.
CREATE TABLE IF NOT EXISTS shop_names (
	workspace TEXT NOT NULL,
	kind      TEXT NOT NULL,
	role      TEXT NOT NULL, -- 'name', 'code' or 'word'
	folded    TEXT NOT NULL,
	id        TEXT NOT NULL,
	name      TEXT NOT NULL,
	subject   TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS shop_names_by_fold ON shop_names (workspace, kind, role, folded);
CREATE INDEX IF NOT EXISTS shop_names_by_id ON shop_names (workspace, id);

CREATE TABLE IF NOT EXISTS shop_clients (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	name      TEXT NOT NULL,
	phone     TEXT NOT NULL,
	email     TEXT NOT NULL,
	PRIMARY KEY (workspace, id)
);
CREATE INDEX IF NOT EXISTS shop_clients_by_phone ON shop_clients (workspace, phone, id);

-- Consent is withdrawn for a phone, so adding its owner again does not restore it.
CREATE TABLE IF NOT EXISTS shop_opt_outs (
	workspace TEXT NOT NULL,
	phone     TEXT NOT NULL,
	PRIMARY KEY (workspace, phone)
);

CREATE TABLE IF NOT EXISTS shop_categories (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	name      TEXT NOT NULL,
	PRIMARY KEY (workspace, id)
);

CREATE TABLE IF NOT EXISTS shop_products (
	workspace   TEXT NOT NULL,
	id          TEXT NOT NULL,
	name        TEXT NOT NULL,
	description TEXT NOT NULL,
	category    TEXT NOT NULL,
	sku         TEXT NOT NULL,
	currency    TEXT NOT NULL,
	price       BIGINT,
	sale_price  BIGINT,
	cost        BIGINT, -- what the supplier charges for one
	quantity    BIGINT,
	available   BOOLEAN NOT NULL DEFAULT TRUE,
	images      TEXT NOT NULL, -- these three are JSON
	options     TEXT NOT NULL,
	variants    TEXT NOT NULL,
	PRIMARY KEY (workspace, id)
);

CREATE TABLE IF NOT EXISTS shop_purchase_orders (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	product   TEXT NOT NULL,
	quantity  BIGINT NOT NULL,
	currency  TEXT NOT NULL,
	total     BIGINT NOT NULL,
	PRIMARY KEY (workspace, id)
);
CREATE INDEX IF NOT EXISTS shop_purchase_orders_by_product ON shop_purchase_orders (workspace, product);

CREATE TABLE IF NOT EXISTS shop_coupons (
	workspace   TEXT NOT NULL,
	code        TEXT NOT NULL,
	folded      TEXT NOT NULL,
	type        TEXT NOT NULL,
	discount    TEXT NOT NULL, -- an exact decimal
	currency    TEXT NOT NULL, -- empty for a percentage
	amount      BIGINT,
	expiry      TEXT,
	usage_limit BIGINT NOT NULL,
	PRIMARY KEY (workspace, folded)
);

-- An order is paid in one capture, so it holds at most one at a time.
CREATE TABLE IF NOT EXISTS shop_orders (
	workspace          TEXT NOT NULL,
	id                 TEXT NOT NULL,
	client             TEXT NOT NULL,
	placed_at          BIGINT NOT NULL, -- Unix seconds
	currency           TEXT NOT NULL,
	total              BIGINT NOT NULL,
	authorized         BIGINT NOT NULL DEFAULT 0,
	capture            TEXT NOT NULL DEFAULT '',
	held               BIGINT NOT NULL DEFAULT 0 CHECK (held >= 0), -- the capture, less refunds
	payment_status     TEXT NOT NULL DEFAULT 'unpaid',
	fulfillment_status TEXT NOT NULL DEFAULT 'unfulfilled',
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, client) REFERENCES shop_clients
);
CREATE INDEX IF NOT EXISTS shop_orders_by_client ON shop_orders (workspace, client, placed_at);
CREATE INDEX IF NOT EXISTS shop_orders_by_time ON shop_orders (workspace, placed_at);

CREATE TABLE IF NOT EXISTS shop_order_lines (
	workspace TEXT NOT NULL,
	order_id  TEXT NOT NULL,
	position  BIGINT NOT NULL,
	product   TEXT NOT NULL,
	sku       TEXT NOT NULL,
	name      TEXT NOT NULL,
	price     BIGINT NOT NULL,
	quantity  BIGINT NOT NULL,
	shipped   BIGINT NOT NULL DEFAULT 0,
	delivered BIGINT NOT NULL DEFAULT 0,
	returned  BIGINT NOT NULL DEFAULT 0,
	canceled  BIGINT NOT NULL DEFAULT 0,
	PRIMARY KEY (workspace, order_id, position),
	FOREIGN KEY (workspace, order_id) REFERENCES shop_orders
);
CREATE INDEX IF NOT EXISTS shop_order_lines_by_product ON shop_order_lines (workspace, product);

CREATE TABLE IF NOT EXISTS shop_payments (
	workspace   TEXT NOT NULL,
	id          TEXT NOT NULL,
	order_id    TEXT NOT NULL,
	event       TEXT NOT NULL,
	amount      BIGINT NOT NULL,
	method      TEXT NOT NULL,
	reference   TEXT NOT NULL,
	occurred_at TEXT, -- NULL if it was when recorded
	recorded_at BIGINT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, order_id) REFERENCES shop_orders
);

CREATE TABLE IF NOT EXISTS shop_refunds (
	workspace   TEXT NOT NULL,
	id          TEXT NOT NULL,
	order_id    TEXT NOT NULL,
	target_type TEXT NOT NULL,
	target      TEXT NOT NULL,
	amount      BIGINT NOT NULL,
	reason      TEXT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, order_id) REFERENCES shop_orders
);

CREATE TABLE IF NOT EXISTS shop_fulfillments (
	workspace   TEXT NOT NULL,
	id          TEXT NOT NULL,
	order_id    TEXT NOT NULL,
	event       TEXT NOT NULL,
	items       TEXT NOT NULL, -- JSON
	carrier     TEXT NOT NULL,
	tracking    TEXT NOT NULL,
	occurred_at TEXT,
	recorded_at BIGINT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, order_id) REFERENCES shop_orders
);

CREATE TABLE IF NOT EXISTS shop_drafts (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	client    TEXT NOT NULL,
	title     TEXT NOT NULL,
	body      TEXT NOT NULL,
	currency  TEXT NOT NULL,
	amount    BIGINT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, client) REFERENCES shop_clients
);
CREATE INDEX IF NOT EXISTS shop_drafts_by_client ON shop_drafts (workspace, client);

CREATE TABLE IF NOT EXISTS shop_invoices (
	workspace   TEXT NOT NULL,
	id          TEXT NOT NULL,
	client      TEXT NOT NULL,
	description TEXT NOT NULL,
	currency    TEXT NOT NULL,
	amount      BIGINT NOT NULL,
	vat         BIGINT NOT NULL,
	total       BIGINT NOT NULL,
	due         BIGINT NOT NULL CHECK (due >= 0),
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, client) REFERENCES shop_clients
);
CREATE INDEX IF NOT EXISTS shop_invoices_by_client ON shop_invoices (workspace, client);

CREATE TABLE IF NOT EXISTS shop_credit_notes (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	invoice   TEXT NOT NULL,
	amount    BIGINT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, invoice) REFERENCES shop_invoices
);

CREATE TABLE IF NOT EXISTS shop_payment_links (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	invoice   TEXT NOT NULL,
	amount    BIGINT NOT NULL,
	provider  TEXT NOT NULL,
	PRIMARY KEY (workspace, id),
	FOREIGN KEY (workspace, invoice) REFERENCES shop_invoices
);

-- This table stands in for a messaging service. Its id is the effect's key.
CREATE TABLE IF NOT EXISTS shop_gateway (
	workspace TEXT NOT NULL,
	id        TEXT NOT NULL,
	channel   TEXT NOT NULL,
	address   TEXT NOT NULL,
	body      TEXT NOT NULL,
	document  TEXT NOT NULL,
	PRIMARY KEY (workspace, id)
);
