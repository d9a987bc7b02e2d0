package niltemporal_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func Example() {
	temporal, err := client.Dial(client.Options{})
	check(err)
	defer temporal.Close()
	shop, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: "https://shop.example", Credential: system.Secret(os.Getenv("NIL_TOKEN"))})
	check(err)

	plans, err := niltemporal.New(niltemporal.Config{
		Client: temporal, TaskQueue: "plans",
		Speakers: func(_ context.Context, workspace, grant string) (nilwire.Speaker, error) {
			if workspace != "shop" || grant != "g_ops" {
				return nil, fmt.Errorf("no credential for %s in %s", grant, workspace)
			}
			return shop, nil
		},
	})
	check(err)
	w := worker.New(temporal, "plans", worker.Options{})
	plans.Register(w)
	check(w.Start())
	defer w.Stop()

	plan, err := os.ReadFile("restock.json")
	check(err)
	report, err := plans.Run(context.Background(), run.Request{Workspace: "shop", Grant: "g_ops", ID: "restock-2027-01", Plan: plan})
	check(err)
	fmt.Println(report.Status)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
