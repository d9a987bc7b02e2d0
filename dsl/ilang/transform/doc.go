// Package transform has the I-Lang verbs whose meaning needs no model: those that
// filter, sort, count, fit, reshape, encode and compare text, JSON and CSV.
//
// They touch nothing but their input. Numbers are exact decimals, and a value
// that could be read in two ways, such as 1,200 where a number is needed, is an
// error and never a guess. [Funcs] returns them all, for any [ilang.Host].
package transform
