package validate

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASchemaIsSharedWhileItIsInUseAndNoLonger(t *testing.T) {
	text := []byte(`{"properties": {"only_in_this_test": {"type": "string"}}}`)
	held, err := compile(text)
	require.NoError(t, err)
	runtime.GC()
	again, err := compile(text)
	require.NoError(t, err)
	shared := held == again
	assert.True(t, shared)

	dropped := weak.Make(held)
	runtime.GC()
	assert.Nil(t, dropped.Value())
	fresh, err := compile(text)
	require.NoError(t, err)
	assert.Error(t, fresh.root.Validate(map[string]any{"only_in_this_test": true}))
}
