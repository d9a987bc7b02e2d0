// Package store is the contract between the engine and its storage.
//
// A store keeps, for each workspace, opaque records by kind and id, and a log
// that can only grow. It knows no rule of the protocol: grants, budgets, keys,
// proposals and plan runs are all just kinds of record.
//
// Three stores come with the library:
//
//   - memstore, for tests;
//   - sqlite, the embedded default;
//   - postgres, for many nodes.
//
// To write one over another database, implement [Store] and run storetest.Run
// on it.
package store
