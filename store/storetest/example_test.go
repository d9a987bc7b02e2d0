package storetest_test

import (
	"testing"

	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/store/storetest"
)

func ExampleRun() {
	// In your package, this is func TestStore_Contract(t *testing.T).
	_ = func(t *testing.T) {
		storetest.Run(t, storetest.Harness{
			New: func(testing.TB) storetest.Fixture {
				return storetest.Fixture{Store: memstore.New()}
			},
		})
	}
}
