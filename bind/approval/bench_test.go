package approval_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func benchmarkPage(b *testing.B, name string, page http.Handler, query string) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			w := httptest.NewRecorder()
			page.ServeHTTP(w, httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/"+query, nil))
			require.Equal(b, http.StatusOK, w.Code)
		}
	})
}

func BenchmarkLists(b *testing.B) {
	for _, parked := range []int{20, 20_000} {
		d := newDesk(b)
		for range parked {
			d.Park("0.01")
		}
		for _, view := range []string{"waiting", "inbox", "history"} {
			benchmarkPage(b, fmt.Sprint(view, "/", parked), d.Page, "?view="+view)
		}
	}
}
