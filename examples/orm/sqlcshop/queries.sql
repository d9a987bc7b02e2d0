-- name: GetOrder :one
SELECT * FROM orders WHERE workspace = @workspace AND id = @id;

-- name: LockOrder :one
SELECT * FROM orders WHERE workspace = @workspace AND id = @id FOR UPDATE;

-- name: MarkRefunded :exec
UPDATE orders SET refunded = true WHERE workspace = @workspace AND id = @id;

-- name: InsertRefund :exec
INSERT INTO refunds (workspace, id, order_id, amount) VALUES (@workspace, @id, @order_id, @amount);

-- name: GetRefund :one
SELECT * FROM refunds WHERE workspace = @workspace AND id = @id;

-- name: TakeFromTill :execrows
UPDATE tills SET balance = balance - @amount
WHERE workspace = @workspace AND currency = @currency AND balance >= @amount;
