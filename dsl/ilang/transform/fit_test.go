package transform_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
)

// The figures were worked out apart from this code, from deviations about the mean, in exact fractions.
func TestTrendAndCorrelationAreExactToTwelvePlaces(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: samples})
	for chain, want := range map[string]string{
		`[TRND|path=n.txt]`:                                      `{"count":3,"direction":"rising","slope":45,"per":"item","r":0.861201302858}`,
		`[TRND|path=sales.csv,col=price]`:                        `{"count":4,"direction":"rising","slope":1.85,"per":"item","r":0.744857411404}`,
		`[∇|path=sales.csv,srt=sold]=>[TRND|col=price,srt=week]`: `{"count":4,"direction":"rising","slope":1.85,"per":"week","r":0.744857411404}`,
		`[TRND|path=sales.csv,col=price,srt=day]`:                `{"count":4,"direction":"rising","slope":0.294058611,"per":"day","r":0.934312554541}`,
		`[TRND|path=sales.csv,col=price,srt=month]`:              `{"count":4,"direction":"rising","slope":0.794444444444,"per":"month","r":0.959591079556}`,
		`[TRND|path=times.csv,col=n,srt=at]`:                     `{"count":2,"direction":"rising","slope":2,"per":"day","r":1}`,
		`[φ|path=n.txt,top=2]=>[TRND]`:                           `{"count":2,"direction":"falling","slope":-1,"per":"item","r":-1}`,
		`[EXTC|path=n.txt,mch=10,typ=regex]=>[TRND]`:             `{"count":2,"direction":"flat","slope":0,"per":"item","r":null}`,
		`[TRND|path=more.csv,col=total]`:                         `{"count":1,"direction":null,"slope":null,"per":"item","r":null}`,
		`[CORR|path=sales.csv,col=price,sold]`:                   `{"count":4,"r":-0.975273376814}`,
		`[λ|path=sales.csv,col=sold,price]=>[CORR]`:              `{"count":4,"r":-0.975273376814}`,
		`[CORR|path=huge.json]`:                                  `{"count":3,"r":1}`,
		`[CORR:@NULL]`:                                           `{"count":0,"r":null}`,
	} {
		assert.Equal(t, want+"\n", r.Run(chain+"=>[FMT|fmt=jsonl]"), chain)
	}
}
