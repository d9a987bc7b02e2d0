// Package preview turns the facts of an action into text that a person can
// trust, in each of their languages.
//
// A [Shape] describes the facts; [ShapeOf] derives one from a struct.
// [Shape.Read] checks a JSON object against it and gives [Facts].
// [Compile] checks [Templates] against the shape, so that mistakes show at
// start-up, and [Renderer.Render] writes the text.
//
// No value can pose as the sentence around it: free text is quoted, what is
// invisible is made visible, and directions are isolated where scripts mix.
// Amounts are exact, and nothing is cut short. The result is plain text: a page
// that shows it still escapes it as HTML.
//
// English and Arabic are built in, and a [Language] adds another.
// The template syntax is in docs/previews.md.
package preview
