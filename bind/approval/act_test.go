package approval_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func TestAnApprovalRunsTheActionUnderTheSignedInName(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	page := d.follow(d.post("approve", id, "revision", "1", "reason", "Checked\r\nby phone", "actor", "someone else"))
	assert.Contains(t, page.text(), "It was carried out, and the records confirm it.")
	assert.Contains(t, page.text(), "Approved by dashboard:42 15 January 2026, 12:00 Checked by phone")
	assert.Len(t, d.Paid(), 1)
}

func TestARepeatedApprovalSaysSoAndPaysOnce(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	d.follow(d.post("approve", id, "revision", "1"))
	again := d.post("approve", id, "revision", "1")
	assert.Equal(t, http.StatusConflict, again.Code)
	assert.Contains(t, again.text(), "already been decided")
	assert.Len(t, d.Paid(), 1)
}

func TestAStalePageSaysSoAndChangesNothing(t *testing.T) {
	for name, meanwhile := range map[string]func(d desk, id string){
		"modified": func(d desk, id string) { d.follow(d.post("modify", id, "revision", "1", "fact.amount", "9000")) },
		"rejected": func(d desk, id string) { d.Reject(id) },
		"expired":  func(d desk, _ string) { d.Advance(25 * time.Hour) },
	} {
		for _, do := range []string{"approve", "modify"} {
			t.Run(name+"/"+do, func(t *testing.T) {
				d := newDesk(t)
				id := d.Park("100")
				meanwhile(d, id)
				before, err := d.Owner.Proposal(t.Context(), id)
				require.NoError(t, err)

				r := d.post(do, id, "revision", "1", "fact.amount", "50")
				assert.Equal(t, http.StatusConflict, r.Code)
				assert.Contains(t, r.text(), "Your page was out of date, so nothing was changed.")
				after, err := d.Owner.Proposal(t.Context(), id)
				require.NoError(t, err)
				assert.Equal(t, before, after)
			})
		}
	}
}

func TestAnAbortStopsACoolingActionUntilItHasRun(t *testing.T) {
	d := newDesk(t)
	aborted, late := d.Cool(), d.Cool()
	d.Advance(299 * time.Second)
	assert.Contains(t, d.open(aborted).html(), `data-seconds="1"`)
	assert.Contains(t, d.follow(d.post("reject", aborted)).text(), "It was rejected before it ran.")

	d.Advance(time.Second)
	r := d.post("reject", late)
	assert.Equal(t, http.StatusConflict, r.Code)
	assert.Contains(t, r.text(), "It was carried out")
	assert.Len(t, d.Paid(), 1)
}

func TestAnUnknownOutcomeIsSettledOnlyByAnExplicitAnswer(t *testing.T) {
	d := newDesk(t)
	did, didNot := d.Doubt(), d.Doubt()
	assert.Equal(t, http.StatusBadRequest, d.post("settle", did, "call", "1").Code)

	page := d.follow(d.post("settle", did, "call", "1", "happened", "true", "record", " TX-9 ", "reason", "On the statement"))
	assert.Contains(t, page.text(), "Record TX-9")
	assert.Contains(t, page.text(), "Recorded as having happened by dashboard:42")
	assert.Contains(t, d.follow(d.post("settle", didNot, "call", "1", "happened", "false")).text(), "Recorded as not having happened")

	assert.Equal(t, http.StatusConflict, d.post("settle", did, "call", "1", "happened", "false").Code)
	assert.Equal(t, nilwire.StateExecuted, d.State(did))
	assert.Equal(t, nilwire.StateFailedRetryable, d.State(didNot))
}

func TestAStalePageCannotSettleALaterCall(t *testing.T) {
	d := newDesk(t)
	id := d.Doubt()
	d.follow(d.post("settle", id, "call", "1", "happened", "false"))
	_, err := d.Agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: id})
	require.NoError(t, err)

	r := d.post("settle", id, "call", "1", "happened", "false")
	assert.Equal(t, http.StatusConflict, r.Code)
	assert.Contains(t, r.html(), `name="call" value="2"`)
	assert.Equal(t, nilwire.StateExecuting, d.State(id))
}

func TestSuspensionHoldsWhatIsApprovedUntilItIsLifted(t *testing.T) {
	for _, c := range []struct{ suspend, resume, id, says string }{
		{"suspend", "resume", "support_agent", "support_agent Suspended"},
		{"suspend_all", "resume_all", "", "The workspace is suspended."},
	} {
		d := newDesk(t)
		id := d.Park("100")
		assert.Contains(t, d.follow(d.post(c.suspend, c.id)).text(), c.says)
		assert.Contains(t, d.follow(d.post("approve", id, "revision", "1")).text(), "runs when the suspension is lifted")

		assert.Contains(t, d.get("?view="+c.resume+"&id="+c.id).text(), "can act again")
		d.Advance(0)
		assert.Empty(t, d.Paid(), "the confirmation only asks")

		assert.NotContains(t, d.follow(d.post(c.resume, c.id)).text(), c.says)
		d.Advance(0)
		assert.Len(t, d.Paid(), 1)
	}
}

func TestRevokingAsksFirstAndIsForGood(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	assert.NotContains(t, d.get("?view=agents").html(), `value="revoke"`)
	assert.Contains(t, d.get("?view=revoke&id=support_agent").text(), "support_agent can never act again")
	assert.Equal(t, nilwire.StatePendingApproval, d.State(id))

	assert.Contains(t, d.follow(d.post("revoke", "support_agent")).text(), "support_agent Revoked")
	d.Advance(0)
	assert.Contains(t, d.open(id).text(), "The agent was suspended or revoked.")
	assert.Equal(t, http.StatusConflict, d.post("resume", "support_agent").Code)
}

func TestANoticeStaysInTheInboxUntilItIsDismissed(t *testing.T) {
	d := newDesk(t)
	d.Tag("wholesale")
	assert.Contains(t, d.get("?view=inbox").text(), "Done, for your information")

	inbox, err := d.Owner.Inbox(t.Context(), system.Page{})
	require.NoError(t, err)
	assert.Contains(t, d.follow(d.post("dismiss", inbox.Items[0].ID)).text(), "There is nothing here.")
}
