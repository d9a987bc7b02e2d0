package local_test

import (
	"context"
	"log"

	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

// The program in examples/ilang goes on to load a grant and run chains.
func ExampleOpen() {
	host, err := local.Open(local.Config{Root: "/srv/reports", State: "/var/lib/reports"})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	verbs, err := host.Verbs()
	if err != nil {
		log.Panic(err)
	}
	sys, err := system.New(system.Config{Store: memstore.New(), Verbs: verbs})
	if err != nil {
		log.Panic(err)
	}
	defer sys.Close(context.Background())
}
