-- Amounts are in the currency's smallest unit.

CREATE TABLE orders (
    workspace text    NOT NULL,
    id        text    NOT NULL,
    total     bigint  NOT NULL,
    currency  text    NOT NULL,
    refunded  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (workspace, id)
);

-- A real table would also be unique by order. This one is not, so that the tests
-- would see a second refund.
CREATE TABLE refunds (
    workspace text   NOT NULL,
    id        text   NOT NULL,
    order_id  text   NOT NULL,
    amount    bigint NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, order_id) REFERENCES orders
);

CREATE TABLE tills (
    workspace text   NOT NULL,
    currency  text   NOT NULL,
    balance   bigint NOT NULL,
    PRIMARY KEY (workspace, currency)
);
