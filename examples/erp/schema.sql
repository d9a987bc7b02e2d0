-- The application as it was before it had agents. Amounts are in minor units.
CREATE TABLE companies (id TEXT PRIMARY KEY, currency TEXT NOT NULL, locale TEXT NOT NULL, time_zone TEXT NOT NULL);
CREATE TABLE users (id TEXT PRIMARY KEY, company TEXT NOT NULL, role TEXT NOT NULL);
CREATE TABLE sessions (token TEXT PRIMARY KEY, user TEXT NOT NULL);

-- Administrators add kinds of document, and fields to them, without a new release.
CREATE TABLE doctypes (name TEXT PRIMARY KEY, english TEXT NOT NULL, arabic TEXT NOT NULL, needs_approval INTEGER NOT NULL);
CREATE TABLE doctype_fields (doctype TEXT NOT NULL, name TEXT NOT NULL, english TEXT NOT NULL, arabic TEXT NOT NULL);

CREATE TABLE parties (company TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (company, id));
CREATE TABLE items (company TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, price INTEGER NOT NULL, PRIMARY KEY (company, id));
CREATE TABLE documents (
	id INTEGER PRIMARY KEY, company TEXT NOT NULL, doctype TEXT NOT NULL, party TEXT NOT NULL,
	total INTEGER NOT NULL, currency TEXT NOT NULL, fields TEXT NOT NULL, cancelled INTEGER NOT NULL DEFAULT 0);
CREATE TABLE lines (document INTEGER NOT NULL REFERENCES documents, item TEXT NOT NULL, quantity INTEGER NOT NULL, price INTEGER NOT NULL);
CREATE INDEX lines_by_document ON lines (document);

INSERT INTO doctypes VALUES ('quotation', 'a quotation', 'عرض سعر', 0), ('sales_invoice', 'a sales invoice', 'فاتورة مبيعات', 1);
INSERT INTO doctype_fields VALUES ('sales_invoice', 'po_number', 'the customer''s order {#}', 'أمر شراء العميل');
