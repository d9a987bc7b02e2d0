package layout_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return string(text)
}

// pages returns the manual's pages, and those at the top of the repository.
func pages(t *testing.T) (all []string) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		found, err := fs.Glob(os.DirFS(root), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found)
		all = append(all, found...)
	}
	return all
}

type block struct {
	line int
	text string
}

// blocks returns a page's fenced blocks in one language.
func blocks(t *testing.T, page, language string) (found []block) {
	text := read(t, page)
	for _, at := range regexp.MustCompile("(?s)```"+language+"\r?\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
		found = append(found, block{strings.Count(text[:at[2]], "\n") + 1, text[at[2]:at[3]]})
	}
	return found
}

func TestTheFirstExamplesAreCodeThatIsRun(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	for page, source := range map[string]string{
		"README.md":       "examples/quickstart/main.go",
		"docs/testing.md": "system/systemtest/systemtest_test.go",
	} {
		assert.Contains(t, squeeze(read(t, source)), squeeze(blocks(t, page, "go")[0].text), page)
	}
}

func TestThePagesGrantsAndPoliciesFitTheShop(t *testing.T) {
	shop, err := backend.Open(t.Context(), memstore.New())
	require.NoError(t, err)
	defer shop.Close()
	for _, page := range []string{"docs/grants.md", "docs/teams.md"} {
		examples := blocks(t, page, "json")
		g, err := grant.Parse([]byte(examples[0].text))
		require.NoError(t, err)
		p, err := tier.ParsePolicy([]byte(examples[1].text))
		require.NoError(t, err)
		config := shop.Config()
		config.Policy = p
		assert.NoError(t, systemtest.New(t, config).System.Owner(g.Workspace, "docs").LoadGrant(t.Context(), g), page)
	}
}

func TestEveryLinkLeadsSomewhereAndTheREADMEListsEveryPage(t *testing.T) {
	for _, page := range pages(t) {
		if page != "README.md" {
			assert.Contains(t, read(t, "README.md"), "("+page+")")
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, page) && link[2] != "" {
				assert.Regexp(t, `(?im)^#+ `+strings.ReplaceAll(link[2], "-", `\W+`)+`$`, read(t, target), page)
			}
		}
	}
}
