package webhook_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/system"
)

func sent(t *testing.T) (p post, secret string) {
	sender, r := must(webhook.NewSender(loopback)), newReceiver(t)
	to := system.Endpoint{ID: "ep_1", URL: r.url}
	require.NoError(t, sender.Send(t.Context(), to, event))
	return r.take()[0], sender.Secret(to)
}

func (p post) with(header, value string) post {
	p.header = p.header.Clone()
	p.header.Set(header, value)
	return p
}

func TestTheSignatureIsAsStandardWebhooksDefinesIt(t *testing.T) {
	p, secret := sent(t)
	mac := hmac.New(sha256.New, must(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))))
	fmt.Fprintf(mac, "%s.%s.%s", p.header.Get("Webhook-Id"), p.header.Get("Webhook-Timestamp"), p.body)
	assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), p.header.Get("Webhook-Signature"))
}

func TestAnEventSentAgainAnHourLaterDoesNotVerify(t *testing.T) {
	p, secret := sent(t)
	signed := time.Unix(must(strconv.ParseInt(p.header.Get("Webhook-Timestamp"), 10, 64)), 0)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(signed)) // on the test's clock
		must(p.verify(secret))
		time.Sleep(time.Hour)
		for want, replay := range map[string]post{
			"too old":               p,
			"no matching signature": p.with("Webhook-Timestamp", strconv.FormatInt(time.Now().Unix(), 10)),
			"missing":               p.with("Webhook-Timestamp", ""),
		} {
			_, err := replay.verify(secret)
			assert.ErrorContains(t, err, want)
		}
	})
}

func TestNothingThatAVerifierReturnsCanBeAltered(t *testing.T) {
	p, secret := sent(t)
	for _, altered := range []post{
		{p.header, bytes.Replace(p.body, []byte("suspended"), []byte("resumed"), 1)},
		{p.header, make([]byte, 16<<20+1)},
		p.with("Webhook-Id", "e_12345678_42"),
		p.with("Webhook-Signature", ""),
	} {
		d, err := altered.verify(secret)
		assert.Error(t, err)
		assert.Zero(t, d)
	}
	assert.EqualValues(t, 41, must(p.with(webhook.SequenceHeader, "42").verify(secret)).Sequence)
}

func TestASecretThatIsNoneIsRefused(t *testing.T) {
	for _, secret := range []string{"", "whsec_", "whsec_not base64", "whsec_c2hvcnQh", "changeme"} {
		_, err := webhook.NewVerifier(secret)
		assert.ErrorContains(t, err, "must be whsec_")
	}
}
