// Package outline shows a person what a plan will do, before any of it runs.
//
// [Of] needs only a catalog. [DryRun] also asks the system for the real preview
// and tier of each action whose args are known; it writes nothing to the backend,
// and charges nothing. Either gives an [Outline], as text in the plan's language,
// as JSON or as a Mermaid diagram.
package outline
