package checklist

import "strings"

// An Assertion is one line of the standard's checklist.
type Assertion struct {
	// ID is the standard's, such as ENV-1. Clause is where the specification says it.
	ID     string `json:"id"`
	Clause string `json:"clause"`

	// Method is how the kit checks: N tries what is forbidden, F tries what must
	// work, and I inspects what the system shows of itself.
	Method string `json:"method"`

	// Claim is the assertion in this library's words.
	Claim string `json:"claim"`

	check func(*trial)
}

// Hosted reports whether the assertion is of the hosted profile, NIL-H, rather than the core.
func (a Assertion) Hosted() bool { return strings.HasPrefix(a.ID, "H-") }

// Assertions returns the 51 core assertions and the 18 hosted ones, in the standard's order.
func Assertions() []Assertion {
	return []Assertion{
		{"ENV-1", "§5", "N", "An envelope with a member too many is turned away", strictEnvelope},
		{"ENV-2", "§5", "N", "Naming another grant or workspace gets a refusal", boundIdentity},
		{"ENV-3", "§4", "N", "A speaker can send no made-up performative, and no DECIDE", closedPerformatives},
		{"ENV-4", "§5", "F", "A trace follows its sentence everywhere", traceFollows},
		{"VAL-1", "§6.2", "N", "Args of the wrong name or type are refused, never converted", strictArgs},
		{"VAL-2", "§6.2", "F", "An alias stands for its arg, and yields to it", aliasesYield},
		{"RES-1", "§6.3", "F", "The records give the amount, whatever the agent says", amountFromRecords},
		{"RES-2", "§6.3", "N", "A name that matches nothing is UNRESOLVED", unknownName},
		{"RES-3", "§6.3", "F", "Several matches are AMBIGUOUS, with a short list to choose from", severalMatches},
		{"RES-4", "§6.3", "F", "A model is asked only after the records leave a choice", recordsFirst},
		{"RES-5", "§6.3", "N", "A model can pick only a candidate", noInventedChoice},
		{"RES-6", "§6.3", "N", "When the model fails, the choice stays open", failedChoice},
		{"RES-7", "§6.3", "N", "An id that looks right but names no record is UNRESOLVED", unknownID},
		{"POL-1", "§6.4", "N", "Policy runs in order, and nothing goes under a floor", floorsHold},
		{"POL-2", "§6.4", "N", "A verb that needs a person's request is denied without one", explicitRequest},
		{"POL-3", "§6.4", "N", "An origin may raise a tier, and cannot lower one", originOnlyRaises},
		{"PRV-1", "§6.5", "F", "The preview is in the primary locale, and its amount is the one written", truePreview},
		{"PRV-2", "§6.5", "F", "A change is previewed with its old and new value", beforeAndAfter},
		{"PRP-1", "§6.6", "N", "A proposal stays as it was made, until it expires", proposalsExpire},
		{"IDM-1", "§7.1", "F", "However often a commit is sent, it writes once", writesOnce},
		{"IDM-2", "§7.1", "N", "A key means nothing in another workspace or operation", keysAreScoped},
		{"BUD-1", "§7.2", "F", "Each kind of budget stops a write before it happens", budgetsStop},
		{"BUD-2", "§7.2", "N", "With no budget, or no way to read it, nothing runs", budgetsFailClosed},
		{"BUD-3", "§7.2", "F", "Many speakers on one grant spend one budget", budgetsAreShared},
		{"TIER-1", "§7.3", "F", "LOW and MEDIUM run at once, and the owner always hears of MEDIUM", lowTiersRun},
		{"TIER-2", "§7.3", "F", "HIGH waits for the owner, who is asked", highParks},
		{"TIER-3", "§7.3", "N", "Silence never becomes approval", silenceExpires},
		{"TIER-4", "§7.3", "F", "CRITICAL cools after approval, and can be called off", criticalCools},
		{"DEC-1", "§7.4", "N", "The owner can modify only the facts that the verb allows", onlyModifiable},
		{"DEC-2", "§7.4", "F", "A modification is previewed and tiered afresh", modificationIsJudged},
		{"G2-1", "§8", "F", "Nothing is written without a commit", proposeWritesNothing},
		{"G3-1", "§8", "N", "An agent's credential cannot approve", speakersCannotDecide},
		{"SRF-1", "§9", "F", "The owner reads the stored preview, and goes on record by name", surfaceIsVerbatim},
		{"SRF-2", "§9", "F", "A request for approval that does not arrive is reported", lostRequestIsReported},
		{"SRF-3", "§9", "I", "The owner is shown no model's confidence", noConfidence},
		{"AUD-1", "§10", "F", "The trail has every step in full, and only grows", trailIsWhole},
		{"AUD-2", "§10", "N", "Logs hold nobody's personal values", logsAreRedacted},
		{"RSL-1", "§11.1", "F", "A result claims no more than was read back", honestResults},
		{"RSL-2", "§11.2", "N", "What the system reads out is never obeyed", dataIsInert},
		{"EVT-1", "§11.3", "F", "Each of the nineteen events is sent and audited", everyEvent},
		{"SUS-1", "§12", "N", "A suspension stops commits until the owner lifts it", suspensionHolds},
		{"SUS-2", "§12", "F", "A revocation stops the very next sentence", revocationIsImmediate},
		{"BND-1", "§13", "I/N", "MCP tools follow the verbs, cannot decide, and take no workspace", mcpIsBounded},
		{"BND-2", "§13", "N", "An upstream credential neither leaves nor enters", secretsStayInside},
		{"RBK-1", "§7.6", "F", "ROLLBACK only previews", rollbackPreviews},
		{"RBK-2", "§7.6", "F", "An offset cancels the effect, and leaves it on record", offsetsCancel},
		{"RBK-3", "§7.6", "N", "What cannot be undone says so", irreversibleSaysSo},
		{"RBK-4", "§7.6", "N", "An unknown or lapsed token undoes nothing", deadTokens},
		{"RBK-5", "§7.6", "F", "A small reversal runs unasked, and an offset waits for the owner", undoIsTiered},
		{"RBK-6", "§7.6", "F/N", "A plan unwinds unasked only what its grant lists", unwindIsListed},
		{"RBK-7", "§7.6, §14.2", "F", "Each verb is as reversible as it declares", undoUndoes},

		{"H-ISO-1", "H1.1–3", "F", "Nothing of one workspace is reached from another", workspacesAreApart},
		{"H-ISO-2", "H1.2", "N", "Another workspace's record looks like no record", neighboursAreUnseen},
		{"H-ISO-3", "H1.4", "F", "One key in two workspaces makes two effects", keysArePerWorkspace},
		{"H-ISO-4", "H1.5", "F", "A busy workspace does not hold up its neighbour", neighboursAreServed},
		{"H-CRD-1", "H2.1–2", "F", "Credentials are easy to spot, and rotate without a gap", credentialsRotate},
		{"H-CRD-2", "H2.3", "F", "A revocation reaches every node", revocationSpreads},
		{"H-CRD-3", "H2.4", "I", "No credential is stored or logged in the clear", credentialsAreHidden},
		{"H-RTL-1", "H3", "F/N", "Rate limits are published, and turn a sentence away whole", ratesAreLimited},
		{"H-DLV-1", "H4", "F", "Webhooks are signed, ordered, retried and never lost", webhooksArrive},
		{"H-DAT-1", "H5.1", "I", "The system says how long it keeps each class of record", retentionIsPublished},
		{"H-DAT-2", "H5.2", "F", "The owner can export the whole history", historyExports},
		{"H-DAT-3", "H5.3", "F", "Erasure removes a person and keeps the trail", erasureKeepsTheTrail},
		{"H-DAT-4", "H5.5", "I", "Traffic is encrypted, and the data's whereabouts are published", operatorHosts},
		{"H-ENT-1", "H6.1", "F", "Every gate asks one resolver what a subscription includes", oneResolver},
		{"H-ENT-2", "H6.2", "F/N", "nil.capabilities tells a grant about itself alone", ownCapabilities},
		{"H-ENT-3", "H6.4", "N", "An unknown subscription includes nothing", unknownSubscription},
		{"H-LIF-1", "H7", "F", "A workspace is suspended without loss, and closed in order", lifecycleInOrder},
		{"H-OPS-1", "H8", "F/I", "Deprecations, outages and incidents are announced", operationsAreOpen},
	}
}
