// Package profile holds what the standard's verbs have in common. The verbs
// themselves are in packages commerce and services.
//
// Each verb is a struct of the lookups and the write that it needs from a
// backend. Fill it in, and it is a [verb.Verb]:
//
//	commerce.DeleteProduct{
//		Products: profile.Lookup[commerce.Product]{ByID: productByID, Search: productsNamed},
//		Execute:  verb.InTx(deleteProduct),
//	}
//
// The profile supplies the rest: the args, the tier, the previews in English and
// Arabic, name matching, the bounds on an owner's changes, the read-back and the
// undo. A field that is left out is an error at start-up. To change any of it,
// call the struct's Write or Read method and adjust what that returns.
package profile
