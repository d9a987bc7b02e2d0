// Package linearizable tests that several engines on one database behave as one that
// takes a step at a time. Porcupine checks their concurrent histories against a small
// sequential model of budgets, keys, decisions and suspensions.
//
// In memory and on SQLite, a request and its effect are one atomic step. On PostgreSQL
// the reservation, the effect's commit and the recorded outcome are three, and a
// rejection or a suspension may abort the effect between the first two. On every store,
// no effect commits between the return of a suspension and the resumption.
package linearizable
