// Package orm holds one verb written twice, for a backend on PostgreSQL: in
// sqlcshop with sqlc and pgx, and in gormshop with GORM and database/sql.
//
// The verb refunds an order, in the same transaction as the engine's own records.
// Both versions keep three rules:
//
//   - Every query goes through the call's DB, and never the pool.
//   - The recheck locks the order, since the backend's other writers are still about.
//   - The verb neither begins nor ends a transaction. To undo its writes, it returns an error.
//
// The tests hold both to the same behaviour, on the tables in schema.sql.
package orm
