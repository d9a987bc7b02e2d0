package nilwire_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAReplyIsFreeOfASentencesLimitsButNotOfItsRules(t *testing.T) {
	for _, value := range []string{`"` + strings.Repeat("x", nilwire.MaxSentenceBytes) + `"`, strings.Repeat("[", 40) + strings.Repeat("]", 40), "1e300"} {
		data := `{"a":` + value + `}`
		_, refusal := nilwire.Decode[nilwire.Answer]([]byte(`{"data":` + data + `}`))
		assert.NotNil(t, refusal)
		answer, refusal := nilwire.DecodeReply[nilwire.Answer]([]byte(` {"data":` + data + "}\n"))
		require.Nil(t, refusal)
		assert.Equal(t, data, string(answer.Data))
	}
	for text, want := range map[string]string{
		`{"data": {"a": 1, "a": 2}}`:    "twice",
		"{\"data\": {\"a\": \"\xff\"}}": "UTF-8",
		`{"data": {}, "more": 1}`:       "not a member",
		`{"data": {}} {}`:               "goes on",
	} {
		_, refusal := nilwire.DecodeReply[nilwire.Answer]([]byte(text))
		assert.ErrorContains(t, refusal, want)
	}
}
