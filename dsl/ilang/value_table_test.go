package ilang_test

import (
	"flag"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
)

func TestACellThatWeWriteIsNeverAFormula(t *testing.T) {
	const (
		given   = "=name,n\n=1+1,-5\n+A1,+966500000199\n-2+3,-1.5e3\n@SUM(A1),-\n\" =1\",\"-1,200.50\"\n＝1,a=b\n'tis,'-5\n"
		written = "'=name,n\n'=1+1,-5\n'+A1,+966500000199\n'-2+3,-1.5e3\n'@SUM(A1),-\n' =1,\"-1,200.50\"\n'＝1,a=b\n'tis,'-5\n"
	)
	r := chaintest.New(t, chaintest.Config{Files: chaintest.Files{"a.csv": given}})
	for chain, want := range map[string]string{
		`[READ|path=a.csv]=>[FILT|exc=none]=>[WRIT|path=b.csv]`:       written,
		`[FMT|path=a.csv,fmt=json]=>[EXPT|fmt=csv,dst=b.csv]`:         written,
		`[TRNS|path=a.csv]=>[TRNS]=>[WRIT|path=b.csv]`:                written,
		`[FILT|path=a.csv,mch=none]=>[WRIT|path=b.csv]`:               "'=name,n\n",
		`[FMT|path=a.csv,fmt=csv]=>[PARS|fmt=csv]=>[WRIT|path=b.csv]`: written,
		`[READ|path=a.csv]=>[WRIT|path=b.csv]`:                        given,
		`[COPY|src=a.csv,dst=b.csv]`:                                  given,
	} {
		r.Write(chaintest.Files{"b.csv": ""})
		r.Run(chain)
		assert.Equal(t, want, r.Files()["b.csv"], chain)
	}
}

func TestACellReadsBackAsItWasWritten(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		row := ilang.Record{{Name: "id", Item: "1"}, {Name: "cell", Item: rapid.StringOf(rapid.RuneFrom([]rune("''=+-@ \t\",5a"))).Draw(t, "cell")}}
		rows, err := ilang.List(ilang.CSV, ilang.Each([]any{row})).As(ilang.CSV, 0).All()
		require.NoError(t, err)
		assert.Equal(t, ilang.TextOf([]any{row}), ilang.TextOf(rows))
	})
}

const ledger = "name,qty,amount\nA,1,10.50\nB,2,20\nC,4,30\n"

func TestARowOfTotalsIsLeftOutOfEveryFigure(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{})
	for _, steps := range []string{
		`[STAT|col=amount]`, `[REDU|col=amount,typ=max]`, `[CNT]`, `[CHEK|whr=amount<50]`, `[RANK|srt=amount,top=1]`,
		`[TRND|col=amount]`, `[CORR|col=qty,amount]`, `[PIVT|row=name,col=qty,val=amount]`,
		`[FILT|whr=amount>15]=>[SORT|srt=-amount]=>[FLAT]=>[MAP|col=amount]=>[CONV|col=amount,typ=num]=>[STAT|col=amount]`,
	} {
		r.Write(chaintest.Files{"a.csv": ledger})
		want := r.Run(`[READ|path=a.csv]=>` + steps)
		for _, total := range []string{"Total,7,60.5\n", "GRAND TOTAL:,,60.50\n,,\n", "الإجمالي,7,60.50"} {
			r.Write(chaintest.Files{"a.csv": ledger + total})
			assert.Equal(t, want, r.Run(`[READ|path=a.csv]=>`+steps), total+steps)
		}
	}
	assert.Equal(t, ledger+"الإجمالي,7,60.50\n", r.Run(`[FMT|path=a.csv,fmt=csv]`), "what only reshapes a table keeps the row")
}

func TestALastRowIsDataUnlessThereIsCauseToDoubtIt(t *testing.T) {
	const doubt = "looks like a row of totals"
	r := chaintest.New(t, chaintest.Config{})
	for text, want := range map[string]string{
		ledger + "D,7,60.50":                                  "4",
		ledger + "Total,3,15":                                 "4",
		ledger + "Totalizator,7,60.50":                        "4",
		ledger + ",3,15":                                      "4",
		"n\n1\n2\n3":                                          "3",
		"id,name,n\n1,Shell,5\n2,BP,5\n3,Total,10":            "3",
		"name,n,day\nA,5,Mon\nB,5,Tue\nTotal,10,Wed":          "3",
		"name,n,note\nA,5,\nB,5,late\nC,10,":                  "3",
		"name,n\nTotal,5\nShell,7\nTotal,4":                   "3",
		"name,n,in\nA,5,SAR\nB,1200,SAR\nSum,\"1,205\",SAR":   "2",
		ledger + ",7,60.50":                                   doubt,
		ledger + "Gesamt,,60.50":                              doubt,
		ledger + "Total,,99":                                  doubt,
		ledger + "Total,7,20.17":                              doubt,
		"name,n\nA,10.004\nB,10.004\nTotal,20.01":             doubt,
		"name,n\nA,5\nTotal,5":                                doubt,
		"name,n\nA,5\nB,5\nSubtotal,10\nVAT,1.5\nTotal,11.50": doubt,
	} {
		r.Write(chaintest.Files{"a.csv": text})
		got, err := r.Try(`[CNT|path=a.csv]`)
		if want != doubt {
			assert.NoError(t, err, text)
			assert.Equal(t, want, strings.TrimSpace(got), text)
			continue
		}
		assert.ErrorContains(t, err, doubt, text)
		assert.Equal(t, "1\n", r.Run(`[FILT|path=a.csv,whr=name=A]=>[CNT]`))
		assert.Equal(t, "true\n", r.Run(`[VALD|path=a.csv]`))
	}
}

func TestATableThatIsWrittenAndReadOverAndOverIsNotReadExponentiallyOften(t *testing.T) {
	for _, text := range []string{ledger + "Total,7,60.50\n", "name,qty\n"} {
		var opened atomic.Int64
		v := ilang.Stream(ilang.CSV, func() (io.ReadCloser, error) { opened.Add(1); return io.NopCloser(strings.NewReader(text)), nil })
		const steps = 10
		for range steps {
			v = v.With(v.Items()).As(ilang.CSV, 0)
		}
		got, err := v.Text()
		require.NoError(t, err)
		assert.Equal(t, text, got)
		assert.LessOrEqual(t, opened.Load(), int64(steps+1))
	}
}
