package grant_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const full = `{
	"id": "مشتريات", "workspace": "ws_1", "audience": "customer", "scopes": ["commerce.*", "services.send_followup"],
	"budgets": {
		"actions": {"limit": 50, "window": "hour"},
		"monetary": [{"amount": 900.5, "currency": "SAR", "window": "month"}, {"amount": "4.125", "currency": "KWD", "window": "day"}],
		"quotas": {"reports.sales": {"limit": 10, "window": "month"}}
	},
	"subject": "c_7", "attended": true, "auto_compensate": ["commerce.create_product"],
	"origin": "mcp", "expires_at": "2027-06-30T00:00:00Z", "revoked": true
}`

var fullGrant = grant.Grant{
	ID: "مشتريات", Workspace: "ws_1", Audience: grant.Customer, Scopes: []string{"commerce.*", "services.send_followup"},
	Budgets: []grant.Budget{
		grant.Actions(50, grant.Hour), grant.Money(sar("900.50"), grant.Month),
		grant.Money(nilwire.MustMoney("4.125", "KWD"), grant.Day), grant.Quota("reports.sales", 10, grant.Month),
	},
	Subject: "c_7", Attended: true, AutoCompensate: []string{"commerce.create_product"},
	Origin: "mcp", ExpiresAt: time.Date(2027, 6, 30, 0, 0, 0, 0, time.UTC), Revoked: true,
}

func sar(amount string) nilwire.Money { return nilwire.MustMoney(amount, "SAR") }

func TestAGrantLoadsAsPeopleSaveItAndAsItIsWritten(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	require.NoError(t, err)
	written, err := json.Marshal(fullGrant)
	require.NoError(t, err)
	for _, text := range []string{full, "\ufeff" + full, wide, strings.ReplaceAll(full, "\n", "\r\n") + "\r\n", string(written)} {
		g, err := grant.Parse([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, fullGrant, g)
	}
}

func TestTheSafetyModelsExampleLoadsUnchanged(t *testing.T) {
	page := standard.Read(t, "seeds/000_f76e9a9e564e9063.txt")
	g, err := grant.Parse(page[bytes.IndexByte(page, '{') : bytes.LastIndexByte(page, '}')+1])
	require.NoError(t, err)
	assert.Equal(t, []any{"grant_acme_agent", "ws_acme", grant.ThirdParty}, []any{g.ID, g.Workspace, g.Audience})

	written, err := json.Marshal(g)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(written, &g))
	var l grant.Ledger
	l.Open(&g, noon)
	balance := l.Balances(&g, noon)[0]
	assert.Equal(t, []string{"lifetime", "1250.00", "8750.00"}, []string{balance.Window, balance.Used.String(), balance.Left.String()})
}

func TestAGrantWithNoneOfOurAdditionsSatisfiesTheStandardsSchema(t *testing.T) {
	g := fullGrant
	g.ID, g.Subject, g.Attended, g.AutoCompensate = "grant_buyer", "", false, nil
	g.Budgets = []grant.Budget{g.Budgets[0], g.Budgets[1], g.Budgets[3]}
	written, err := json.Marshal(g)
	require.NoError(t, err)
	assert.NoError(t, standard.Schema(t, "grant.schema.json")(written))
}

func TestAMistakeInAGrantNamesTheThingTheCauseAndTheRemedy(t *testing.T) {
	const short = `{"grant": "g_ops", "workspace": "w", "audience": "third_party_agent", "scopes": ["a.b"],
		"budget": {"currency": "SAR", "limit": "10000.00"}}`
	for _, c := range [][3]string{
		{`10000.00`, `10,000.00`, `grant "g_ops": budget.limit "10,000.00" has a thousands separator; write "10000.00" (line 2)`},
		{`10000.00`, `10.000`, `"10.000" could be read as thousands`},
		{`10000.00`, `0.001`, `too many decimals`},
		{`10000.00`, `-1`, `the SAR budget has a negative amount`},
		{`SAR`, `ر.س`, `budget.currency "ر.س" is not an ISO 4217`},
		{`"a.b"`, `"*"`, `scopes[0] is wrong: "*" is neither a verb nor a profile`},
		{`"a.b"`, `"a.b*"`, `neither a verb nor a profile`},
		{`["a.b"]`, `"a.b"`, `scopes must be an array`},
		{`third_party_agent`, `admin`, `audience "admin" is not one of owner, automation`},
		{`"workspace": "w"`, `"workspace": "w "`, `a space at one end`},
		{`"scopes"`, `"scope": [], "scopes"`, `scope is not a member here; the members are`},
		{`"scopes"`, `"id": "x", "scopes"`, `id is not allowed beside "grant"`},
		{`"scopes"`, `"budgets": {}, "scopes"`, `budgets is not allowed beside "budget"`},
		{`"scopes"`, `"subject": "", "scopes"`, `subject is empty`},
		{`"scopes"`, `"revoked": "true", "scopes"`, `revoked must be true or false`},
		{`"scopes"`, `"expires_at": "2027-06-30", "scopes"`, `not an RFC 3339 time with a zone`},
		{`"scopes"`, `"expires_at": "0001-01-01T00:00:00Z", "scopes"`, `expires_at is the zero time`},
		{`"scopes"`, `"auto_compensate": ["a.*"], "scopes"`, `name each one in full`},
		{`{"currency": "SAR", "limit": "10000.00"}`, `[{"currency": "SAR", "limit": 1}, {"currency": "SAR", "limit": 2}]`, `the SAR budget is given twice`},
		{`"budget": {"currency": "SAR", "limit": "10000.00"}`, `"budgets": {"actions": {"limit": 1.5, "window": "day"}}`, `must be a whole number`},
		{`"budget": {"currency": "SAR", "limit": "10000.00"}`, `"budgets": {"actions": {"limit": 1, "window": "week"}}`, `"week" is not one of hour`},
		{`}}`, `},}`, `(line 2)`},
	} {
		_, err := grant.Parse([]byte(strings.Replace(short, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2])
		assert.ErrorContains(t, err, "(line ", c[2])
	}
	assert.ErrorContains(t, (&grant.Grant{ID: "g", Workspace: "w", Audience: grant.Owner, Budgets: []grant.Budget{grant.Actions(1, 0)}}).Validate(), "has no window")
}
