package match_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"golang.org/x/text/unicode/norm"

	"github.com/nilscript-go/nilscript/verb/match"
)

func TestWaysToTypeOneNameFoldAlike(t *testing.T) {
	for _, spellings := range [][]string{
		{"أحمد", "احمد", "أَحْمَد", "ا\u0654حمد", "أحـــمد", "ﺃﺣﻤﺪ", "\u200fأحمد\u200f"},
		{"مؤسسة النور", "موسسه نور", "المؤسسة النور"},
		{"مصطفى", "مصطفي", "مصطفی"},
		{"كريم", "کریم"},
		{"عبد الرحمن", "عبدالرحمن", "عبد الرَّحْمٰن"},
		{"عبد الله", "عبدالله", "عبد ﷲ"},
		{"أبو بكر", "ابوبكر"},
		{"الألمانية", "ألمانية", "المانيه"},
		{"علی\u200cرضا", "علیرضا"},
		{"İnci Tekstil", "inci tekstil", "INCI TEKSTIL", "i\u0307nci tekstil"},
		{"IŞIK Gıda", "ışık gıda", "isik gida"},
		{"Straße", "STRASSE", "STRAẞE"},
		{"Søren Łukasz", "soren lukasz"},
		{"Οδυσσεύς", "ΟΔΥΣΣΕΥΣ"},
		{"Пётр", "петр", "Пе\u0301тр"},
		{"שָׁלוֹם", "שלום"},
		{"O'Brien & Sons, Ltd.", "o’brien&sons ltd", "OBrien  &  Sons\tLtd"},
		{"Acme™", "ＡＣＭＥ", "Ac\u200bme", "\ufeffAcme\u00a0"},
		{"فرع ١٢", "فرع 12", "فرع ۱۲", "فرع １２", "فرع १२"},
		{"1.5 L", "١٫٥ l"},
		{"SO-2041-7", "so 2041 7"},
		{"ガス", "ｶﾞｽ", "カ\u3099ス"},
		{"山田 太郎", "山田太郎", "山田\u3000太郎"},
		{"한국", norm.NFD.String("한국")},
	} {
		for _, spelling := range spellings {
			assert.NotEmpty(t, match.Fold(spelling))
			assert.Equal(t, match.Fold(spellings[0]), match.Fold(spelling), "%+q", spelling)
		}
	}
}

func TestDifferentNamesStayApart(t *testing.T) {
	for _, pair := range [][2]string{
		{"कमल", "कमला"},
		{"राम", "रोम"},
		{"कुल", "कल"},
		{"ข้าว", "ขาว"},
		{"ป่า", "ป้า"},
		{"ガス", "カス"},
		{"はは", "ぱぱ"},
		{"Андрей", "Андреи"},
		{"حسن", "حسين"},
		{"علا", "علاء"},
		{"آل سعود", "سعود"},
		{"الى", "ي"},
		{"C++", "C"},
		{"C#", "C"},
		{"1.5 L", "15 L"},
		{"1.5 L", "1/5 L"},
		{"Freezer -18", "Freezer 18"},
		{"10²", "102"},
		{"1½", "11/2"},
		{"$5 card", "€5 card"},
		{"Ann A", "Anna"},
	} {
		assert.NotEqual(t, match.Fold(pair[0]), match.Fold(pair[1]), "%q", pair)
	}
}

func TestEveryCharacterFoldsAsItsDecompositionDoesAndFoldsOnce(t *testing.T) {
	for r := range rune(0x20000) {
		text := "x" + string(r) + "y"
		folded := match.Fold(text)
		if again := match.Fold(folded); again != folded {
			t.Errorf("%U folds to %+q, and that to %+q", r, folded, again)
		}
		if decomposed := match.Fold(norm.NFD.String(text)); decomposed != folded {
			t.Errorf("%U folds to %+q, but to %+q when decomposed", r, folded, decomposed)
		}
	}
}

func FuzzFold(f *testing.F) {
	f.Add("عبدالرحمن -1.5 İ ｶﾞ\xff")
	f.Fuzz(func(t *testing.T, text string) {
		folded := match.Fold(text)
		assert.True(t, utf8.ValidString(folded))
		assert.Equal(t, strings.Join(strings.Fields(folded), " "), folded)
	})
}
