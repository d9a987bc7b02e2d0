package approval

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryPhraseHasBothLanguagesAndTheSameValues(t *testing.T) {
	for key, p := range phrases {
		assert.Regexp(t, `^[^\p{Arabic}]+$`, p.english, key)
		assert.Regexp(t, `\p{Arabic}`, p.arabic, key)
		assert.Equal(t, strings.Count(p.english, "%"), strings.Count(p.arabic, "%s"), key)
	}
}

func TestEveryPhraseThatIsNamedExists(t *testing.T) {
	named := regexp.MustCompile(`\.Say "([\w.]+)"|"((?:alert|mistake|problem|step)\.[a-z_]+)"`)
	templates, err := filepath.Glob("assets/*.html")
	require.NoError(t, err)
	sources, err := filepath.Glob("*.go")
	require.NoError(t, err)
	require.NotEmpty(t, templates)
	for _, file := range append(templates, sources...) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range named.FindAllStringSubmatch(string(text), -1) {
			if _, ok := phrases[match[1]+match[2]]; !ok {
				t.Errorf("%s: there is no phrase for %s", file, match[0])
			}
		}
	}
}
