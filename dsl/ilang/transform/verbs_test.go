package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
)

const orders = "id,city,total,day\n1,Riyadh,0.10,2027-01-05\n2,Jeddah,200,2027-02-01\n3,Riyadh,0.20,2027-02-09\n4,\"Abha, Asir\",,2027-03-01\n"

var samples = chaintest.Files{
	"o.csv":      orders,
	"more.csv":   "id,city,total,day\n5,Taif,7,2027-04-01\n",
	"app.log":    "# start\nlvl:info up\nlvl:fatal disk\nlvl:info up\n",
	"spaced.txt": "one  \ntwo\n",
	"json.log":   `{"lvl":"fatal"}` + "\n" + `{"lvl":"info"}` + "\n",
	"n.txt":      "10\n9\n100",
	"m.txt":      "10\n8\n100\n",
	"p.json":     `[{"z":9007199254740993,"a":{"b":"x"}},{"a":{"b":"<y>|"},"n":1.50}]`,
	"one.json":   `{"b":1,"a":[]}`,
	"same.jsonl": `{"a":1,"b":2}` + "\n\n" + `{"b":2,"a":1}` + "\n" + `{"a":2}`,
	"grid.json":  `[[1,2],[3,4]]`,
	"commas.txt": "a,b,c\n",
	"money.csv":  "total\n5\n\"1,200\"\n",
	"semi.csv":   "id;total\n1;5\n",
	"title.csv":  "Orders\nid,total\n1,5\n",
	"short.csv":  "id,total\n1\n",
	"twice.csv":  "id,id\n1,2\n",
	"bad.json":   "[1,\n2,]",
	"dup.json":   `{"a":1,"a":2}`,
	"sales.csv":  "week,day,month,price,sold\n1,2027-01-31,2026-11,10,8\n2,2027-02-01,2026-12,12.5,7\n3,2027-02-02,2027-01,,1\n4,2027-02-09,2027-02,11,9\n5,2027-03-03,2027-11,20,2\n",
	"huge.json":  `[[9007199254740993,0.1],[9007199254740994,0.2],[9007199254740995,0.3]]`,
	"times.csv":  "at,n\n2027-01-01T03:00:00+03:00,1\n2027-01-01 12:00:00,2\n",
	"mixed.csv":  "at,n\n2027-01,1\n2027-02-01,2\n",
	"cut.hex":    "31303",
	"bell.txt":   "a\a\n",
	"latin.txt":  "ok\ncaf\xe9\n",
}

func TestEachVerbGivesItsResult(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: samples})
	for chain, want := range map[string]string{
		`[FILT|path=app.log,exc=^#]=>[DEDU]`:                                 "lvl:info up\nlvl:fatal disk",
		`[FILT|path=app.log,whr=lvl:fatal]=>[CNT]`:                           "1",
		`[CNT|path=spaced.txt,mch=*ne]`:                                      "1",
		`[CNT|path=json.log,whr=lvl:fatal]`:                                  "1",
		`[MTCH|path=app.log,mch=*disk]`:                                      "lvl:fatal disk",
		`[CNT|path=app.log,mch=lvl:[!f]??o*]`:                                "2",
		`[CNT|path=app.log,mch=fatal]`:                                       "0",
		`[CNT|path=app.log,mch="up|disk",typ=regex]`:                         "3",
		`[FILT|path=n.txt,whr=>9]`:                                           "10\n100",
		`[FILT|path=n.txt,off=1,lim=1]`:                                      "9",
		`[FILT|path=n.txt,bot=2]`:                                            "9\n100",
		`[CNT|path=o.csv,whr=total>=0.2]`:                                    "2",
		`[CNT|path=o.csv,whr=total=0.1]`:                                     "1",
		`[CNT|path=o.csv,whr=city!=Riyadh]`:                                  "2",
		`[CNT|path=o.csv,whr=day<2027-02-09]`:                                "2",
		`[FILT|path=o.csv,whr=city~Asir,col=city,id]`:                        "city,id\n\"Abha, Asir\",4",
		`[FILT|path=o.csv,whr=city=Rome]`:                                    "id,city,total,day",
		`[CNT|path=p.json,whr=z=9007199254740992]`:                           "0",
		`[CNT|path=p.json,whr=a.b=x]`:                                        "1",
		`[SCAN|path=n.txt,mch=9]=>[FMT|fmt=jsonl]`:                           `{"at":2,"item":"9"}`,
		`[CHEK|path=n.txt,whr=>8]`:                                           "true",
		`[CHEK|path=n.txt,whr=>9]`:                                           "false",
		`[DEDU|path=o.csv,col=city]=>[CNT]`:                                  "3",
		`[DEDU|path=same.jsonl]`:                                             `{"a":1,"b":2}` + "\n" + `{"a":2}`,
		`[SORT|path=n.txt]`:                                                  "9\n10\n100",
		`[SORT|path=n.txt,typ=str]`:                                          "10\n100\n9",
		`[SORT|path=o.csv,srt=-total]=>[λ|col=id]`:                           "id\n2\n3\n1\n4",
		`[RANK|path=n.txt,top=2]`:                                            "100\n10",
		`[μ|path=o.csv,col=total]=>[FMT|fmt=csv]`:                            "count,sum,min,max,mean\n3,200.30,0.10,200,66.766666666667",
		`[REDU|path=n.txt,typ=sum]`:                                          "119",
		`[∂|path=commas.txt,mch=","]=>[Σ|mch=+]`:                             "a+b+c",
		`[∂|path=n.txt,mch=\n]=>[∇]=>[Σ]`:                                    "9\n10\n100",
		`[LIST|mch=?.txt]=>[Π:READ]=>[Π:CNT]`:                                "3\n3",
		`[READ|path=n.txt]=>[Σ|path=m.txt]`:                                  "10\n9\n100\n10\n8\n100",
		`[READ|path=o.csv]=>[Σ|path=more.csv]=>[CNT]`:                        "5",
		`[CHNK|path=n.txt,cap=2]=>[FMT|fmt=jsonl]`:                           `["10","9"]` + "\n" + `["100"]`,
		`[FLAT|path=grid.json]=>[FMT|fmt=text]`:                              "1\n2\n3\n4",
		`[FLAT|path=p.json]=>[EXPT|fmt=csv]`:                                 "z,a.b,n\n9007199254740993,x,\n,<y>|,1.50",
		`[TRNS|path=grid.json]=>[FMT|fmt=csv]`:                               "1,3\n2,4",
		`[GRP|path=more.csv,grp=id]=>[FMT|fmt=jsonl]`:                        `{"5":[{"id":"5","city":"Taif","total":"7","day":"2027-04-01"}]}`,
		`[PIVT|path=more.csv,row=city,col=id,val=total]`:                     "city,5\nTaif,7",
		`[FMT|path=one.json,fmt=json]`:                                       "{\n  \"b\": 1,\n  \"a\": []\n}",
		`[FLAT|path=p.json]=>[λ|col=a.b]=>[FMT|fmt=md]`:                      "| a.b |\n| --- |\n| x |\n| \\<y>\\| |",
		`[λ|path=p.json,col=a.b]=>[φ|bot=1]=>[FMT|fmt=html]`:                 "<table>\n<tr><td>a.b</td></tr>\n<tr><td>&lt;y&gt;|</td></tr>\n</table>",
		`[CONV|path=n.txt,typ=int,fmt=jsonl]`:                                "10\n9\n100",
		`[λ|path=more.csv,col=id,total]=>[CONV|col=total,typ=num,fmt=jsonl]`: `{"id":"5","total":7}`,
		`[PARS|path=semi.csv,fmt=csv,mch=;]=>[FMT|fmt=jsonl]`:                `{"id":"1","total":"5"}`,
		`[EXTC|path=more.csv,col=city]`:                                      "city\nTaif",
		`[EXTC|path=app.log,mch=lvl:(\w+),typ=regex]`:                        "info\nfatal\ninfo",
		`[EXTC|path=more.csv,col=day,mch=\d+,typ=regex]`:                     "2027\n04\n01",
		`[φ|path=p.json,bot=1]=>[λ|col=a]=>[FMT|fmt=xml]`:                    "<items>\n  <item>\n    <field name=\"a\">\n      <field name=\"b\">&lt;y&gt;|</field>\n    </field>\n  </item>\n</items>",
		`[VALD|path=bad.json]`:                                               "false",
		`[VALD|path=p.json]`:                                                 "true",
		`[ENCD|path=commas.txt]`:                                             "YSxiLGMK",
		`[ENCD|path=commas.txt,enc=hex]=>[DECD|enc=hex]`:                     "a,b,c",
		`[ζ|path=n.txt]=>[ENCD]=>[DECD]=>[EXPN]=>[CNT]`:                      "3",
		`[ξ:@NULL]`: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
		`[READ|path=n.txt]=>[Δ|path=m.txt]=>[φ|mch=[-+][89]]`: "-9\n+8",
		`[DESC|path=money.csv]=>[FMT|fmt=jsonl]`:              `{"format":"csv","items":2,"columns":["total"]}`,
		`[HELP]=>[NOOP]=>[φ|mch=*dangerous]`:                  "DEL   dangerous\nDPLO  dangerous\nRUN   dangerous",
	} {
		got, err := r.Try(chain)
		assert.NoError(t, err, chain)
		assert.Equal(t, want, strings.TrimSuffix(got, "\n"), chain)
	}
	assert.Empty(t, r.Asked, "a safe step needs no confirmation")
	assert.Equal(t, samples, r.Files())
}

func TestWhatIsAmbiguousOrBrokenIsNamedAndNeverGuessed(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: samples})
	for chain, want := range map[string]string{
		`[μ|path=money.csv,col=total]`:                        `E301: "money.csv": line 3: "1,200" is not a plain number`,
		`[CNT|path=money.csv,whr=total>1]`:                    `E301: "money.csv": line 3: "1,200" is not a plain number`,
		`[∇|path=money.csv,srt=total]`:                        `E501: "money.csv": line 3: total holds both numbers and "1,200"`,
		`[∇|path=o.csv]`:                                      "the items are records",
		`[CNT|path=o.csv,whr=town=Taif]`:                      `E303: a record has no field "town"`,
		`[CNT|path=o.csv,whr=important]`:                      "E501",
		`[CNT|path=o.csv,whr="id>1 and id<3"]`:                "E501",
		`[CNT|path=n.txt,whr=len>1]`:                          "E301",
		`[CNT|path=semi.csv]`:                                 `E501: "semi.csv": the header on line 1 has no comma but has ";"`,
		`[CNT|path=title.csv]`:                                `E502: "title.csv": line 2 of the input has a cell in column 2`,
		`[CNT|path=short.csv]`:                                `E502: "short.csv": line 2 of the input has no cell for "total"`,
		`[CNT|path=twice.csv]`:                                "two columns named",
		`[CNT|path=bad.json]`:                                 `E502: "bad.json": line 2 of the input is not JSON`,
		`[CNT|path=dup.json]`:                                 "duplicate",
		`[CNT|path=latin.txt]`:                                `E502: "latin.txt": line 2 of the input is not UTF-8`,
		`[EXPN|path=n.txt]=>[CNT]`:                            "column 1: E502: the input is not gzip",
		`[DECD|path=cut.hex,enc=hex]=>[φ|top=1]`:              "E502: the input is not hex",
		`[DECD|path=app.log]`:                                 "E502: the input is not base64",
		`[ζ|path=n.txt]=>[CNT]`:                               "E301",
		`[CORR|path=sales.csv]`:                               "CORR needs pairs",
		`[CORR|path=sales.csv,col=price,day]`:                 `E301: "sales.csv": line 2: "2027-01-31" is not a plain number`,
		`[TRND|path=sales.csv]`:                               "the items are records",
		`[TRND|path=mixed.csv,col=n,srt=at]`:                  `E301: "mixed.csv": line 3: "2027-02-01" does not fit srt`,
		`[TRND|path=o.csv,col=id,srt=city]`:                   `E301: "o.csv": line 2: "Riyadh" does not fit srt`,
		`[EXTC|path=app.log,whr=entities]`:                    "E500",
		`[EXTC|path=app.log,mch=*up]`:                         "E303",
		`[FMT|path=bell.txt,fmt=xml]`:                         "U+0007, which XML cannot hold",
		`[∇|path=money.csv,srt=total,typ=str]=>[μ|col=total]`: `E301: "money.csv": line 3: "1,200"`,
		`[μ|path=app.log]`:                                    `E301: "app.log": line 1: "# start"`,
		`[μ|path=p.json,col=z]`:                               `E303: "p.json": item 2: a record has no field "z"`,
		`[φ|path=app.log,off=1]=>[μ]`:                         `E301: item 1: "lvl:info up"`,
		`[Δ|path=n.txt]`:                                      "E301",
		`[CONV|path=o.csv,col=total,typ=int]`:                 `E301: "o.csv": line 2: "0.10" is not a whole number`,
	} {
		_, err := r.Try(chain)
		assert.ErrorContains(t, err, want, chain)
	}
}

func TestDataReadsTheSameHoweverItWasSaved(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{})
	for name, text := range map[string]string{"بيانات 1.csv": orders, "a.json": "[\n{\"a\":\"ش\"}\n]\n", "a.txt": "ب\n\nأ\n"} {
		chain := `[FMT|fmt=json,path="` + name + `"]`
		r.Write(chaintest.Files{name: text})
		want := r.Run(chain)
		wide, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		saved := []string{"\uFEFF" + text, wide, strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSuffix(text, "\n")}
		if text == orders {
			saved = append(saved, strings.ReplaceAll(text, "\n", ",\n,,,,\n"), strings.NewReplacer(", ", ", ", ",", ", ").Replace(text))
		} else {
			saved = append(saved, strings.ReplaceAll(text, "\n", "\r"))
		}
		for _, text := range saved {
			r.Write(chaintest.Files{name: text})
			assert.Equal(t, want, r.Run(chain), "%q", text)
		}
	}
}

func TestAStepThatWouldHoldTooMuchIsRefused(t *testing.T) {
	r := chaintest.New(t, chaintest.Config{Files: chaintest.Files{"big": strings.Repeat(strings.Repeat("x", 1<<20)+"\n", 65)}})
	r.Fails(ilang.CapacityExceeded, `[SORT|path=big]`)
	assert.Equal(t, "65\n", r.Run(`[CNT|path=big]`))
}

func BenchmarkChain(b *testing.B) {
	for _, step := range []string{`[FILT|whr=city=c7]=>[STAT|col=total]`, `[CNT]`, `[SORT|srt=total]`, `[TRND|col=total]`, `[PIVT|row=id,col=city]`, `[FMT|fmt=xml]`} {
		for _, rows := range []int{100, 10_000, 100_000} {
			b.Run(fmt.Sprint(step[1:4], "/rows=", rows), func(b *testing.B) {
				text := []byte("id,city,total\n")
				for i := range rows {
					text = fmt.Appendf(text, "%d,c%d,%d.%02d\n", i, i%9, i*7919%5003, i%100)
				}
				r := chaintest.New(b, chaintest.Config{Files: chaintest.Files{"o.csv": string(text)}})
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Run(`[READ|path=o.csv]=>` + step)
				}
			})
		}
	}
}
