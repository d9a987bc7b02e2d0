// Package validate checks what an agent sends before anything acts on it.
//
// [NewArgs] compiles the JSON Schema of a verb's args, which [SchemaOf] can
// derive from a struct. [Args.Check] then accepts a call, or refuses it with a
// message from which a model can repair it.
//
// Args are never coerced: "12" is not an integer, and null is not an absence.
// Numbers keep their digits. Checking takes time in proportion to the input,
// and reads no file or URL.
package validate
