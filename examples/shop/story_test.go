package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStoryShowsEachBeatAndLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, variable := range []string{"TMPDIR", "TMP", "HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, dir)
	}
	t.Chdir(dir)

	var stdout, stderr strings.Builder
	require.Zero(t, run(t.Context(), nil, &stdout, &stderr), stderr.String())
	assert.Empty(t, stderr.String())
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)

	beats := []string{
		`"amount": 999999.*\n +system +HIGH .*\n +ar .*تسجيل استلام دفعة .*1,250\.50.*\n +en .*Record a payment of SAR 1,250\.50 `,
		`system +pending_approval\n +owner +approves\n +system +executed, payment \S+ read back$`,
		`system +executed, payment \S+ read back, replayed$`,
		`system +AMBIGUOUS.*\n.*Acme Foods\n.*Acme Trading$`,
		`system +POLICY_DENIED`,
		`system +BUDGET_EXHAUSTED.* 3749\.50 left .* needs 25000\.00`,
		`(?s)system +CRITICAL .*approved, cooling for 5m0s\n +owner +rejects\n +system +rejected$`,
		`(?s)ROLLBACK\n +system +LOW services\.delete_client.*system +executed, client \S+ read back$`,
		`system +executed, message .*\n +agent +ROLLBACK\n +system +IRREVERSIBLE`,
		`(?s)grant +assistant.*HIGH, for 1250\.50 SAR.*shown .*SAR 1,250\.50.*by owner:story, approved: true.*claim: success, verified: true.*intact`,
	}
	scenes := strings.Split(strings.TrimSpace(stdout.String()), "\n\n")[1:]
	require.Len(t, scenes, len(beats))
	for i, beat := range beats {
		assert.Regexp(t, beat, scenes[i])
	}
	assert.Equal(t, 1, strings.Count(stdout.String(), "999999"), "only the agent says the invented amount")
}
