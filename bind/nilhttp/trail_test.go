package nilhttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestTheOwnerExportsErasesAndOffboards(t *testing.T) {
	s := newOffice(t)
	parked := s.park("200")
	story := func() *audit.Explanation {
		export := s.send("POST owner/trail/export", "").is(http.StatusOK).Body.String()
		assert.Contains(t, export, s.send("GET owner/trail/checkpoint", "").at("root"))
		e, err := audit.ExplainExport(strings.NewReader(export), parked)
		require.NoError(t, err)
		return e
	}
	assert.NotEmpty(t, story().Preview)

	assert.Equal(t, "1", s.send("POST owner/erase", fmt.Sprintf(`{"person": "c_1", "proposals": [%q]}`, parked)).at("erased"))
	assert.Empty(t, story().Preview)

	s.send("POST owner/workspace/offboard", `{}`).isProblem(http.StatusBadRequest, nilwire.CodeMalformed)
	s.send("POST owner/workspace/offboard", `{"export_window_seconds": 3600}`).is(http.StatusNoContent)
	assert.Equal(t, nilwire.CodeSuspended, s.refusal())
}
