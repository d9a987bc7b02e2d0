// Command bench measures the library beside its peers, in one run.
//
//	go run . [--quick] [--json] [--rows REGEXP]
//	go run . --url URL
//	go run . --serve memory|sqlite|postgres
//
// The PostgreSQL rows need a server's URL in NILSCRIPT_TEST_POSTGRES.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"text/tabwriter"
	"time"
)

// A result is one row. Rates are for a second, and times in milliseconds.
type result struct {
	Name  string  `json:"name"`
	Ours  float64 `json:"ours"`
	Peer  float64 `json:"peer"`
	Ratio float64 `json:"ratio"`

	// Median and P99 are our latencies. Setup is the peer's fastest.
	Median float64 `json:"median_ms,omitempty"`
	P99    float64 `json:"p99_ms,omitempty"`
	Setup  string  `json:"peer_setup,omitempty"`
}

func main() {
	quick := flag.Bool("quick", false, "take three short rounds, not five long ones")
	asJSON := flag.Bool("json", false, "print a JSON array")
	only := regexp.MustCompile("")
	flag.TextVar(only, "rows", only, "run only the rows whose names match")
	offer := flag.String("serve", "", "serve our side over HTTP instead, on this `store`: memory, sqlite or postgres")
	var server remote
	server.addFlags()
	flag.Parse()

	p := pace{rounds: 5, each: 3 * time.Second}
	if *quick {
		p.rounds, p.each = 3, 900*time.Millisecond
	}
	measure := server.measure
	if server.client.URL == "" {
		measure = func(ctx context.Context, p pace) ([]result, error) { return measureAll(ctx, p, only) }
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var (
		results []result
		err     error
	)
	if *offer != "" {
		err = serve(ctx, *offer)
	} else if results, err = measure(ctx, p); err == nil {
		err = report(results, *asJSON)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func measureAll(ctx context.Context, p pace, only *regexp.Regexp) ([]result, error) {
	results := []result{}
	for _, r := range rows {
		if !only.MatchString(r.name()) {
			continue
		}
		if r.database == "postgres" && os.Getenv(postgresVariable) == "" {
			log.Printf("leaving out %s, since %s is not set", r.name(), postgresVariable)
			continue
		}
		measured, err := r.measure(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.name(), err)
		}
		results = append(results, measured)
	}
	if !only.MatchString("decision") {
		return results, nil
	}
	decided, err := measureDecision(p)
	return append(results, decided), err
}

func report(results []result, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(os.Stdout).Encode(results)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "row\tours/s\tpeer/s\tratio\tmedian ms\tp99 ms\tthe peer's set-up")
	for _, r := range results {
		fmt.Fprintf(w, "%s\t%.0f\t%.0f\t%.1f\t%.2f\t%.2f\t%s\n", r.Name, r.Ours, r.Peer, r.Ratio, r.Median, r.P99, r.Setup)
	}
	return w.Flush()
}
