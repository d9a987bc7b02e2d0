// Package ilang reads I-Lang operation chains, and runs them through the engine.
//
//	[LIST:@LOCAL|mch=*.tmp]=>[Π:DEL]
//
// A chain is an instruction and never an authorization. [Parse] reads chains and
// [Step.Risk] grades them, with no host. A [Host] says what verbs and entities
// mean, and [Host.Verbs] declares them to the engine. A [Runner] then runs chains
// with only a speaker's authority: the engine's grants, policy, approvals and
// audit trail are the only ones.
//
// Package local is a host for the files under one folder, and package transform
// has the verbs that only work on data. The manual is docs/ilang.md.
package ilang
