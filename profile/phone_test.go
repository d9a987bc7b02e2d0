package profile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/profile"
)

func TestANumberIsTheSameHoweverItIsWritten(t *testing.T) {
	for _, written := range []string{
		"+966500000101", "0500000101", "00966 50 000 0101", "966500000101", "+966 (0)50 000-0101", "+966 0500000101",
		"(050) 000.0101", "٠٥٠٠٠٠٠١٠١", "۰۵۰۰۰۰۰۱۰۱", "\u202a+966\u00a050\u2011000\u20110101\u202c",
	} {
		phone, err := profile.DialingFrom("966")(written)
		assert.NoError(t, err, written)
		assert.Equal(t, "+966500000101", phone, written)
	}
}

func TestANumberThatWouldTakeAGuessIsRefused(t *testing.T) {
	for _, written := range []string{"", "500000101", "9665000001", "12025550101", "+0500000101", "+966", "+9665000001011234", "050000x101", "05+00000101"} {
		_, err := profile.DialingFrom("966")(written)
		assert.ErrorContains(t, err, "country code", written)
	}
}

func ExampleDialingFrom() {
	fmt.Println(profile.DialingFrom("966")("050 000 0101"))
	// Output: +966500000101 <nil>
}

func BenchmarkDialingFrom(b *testing.B) {
	dial := profile.DialingFrom("966")
	for b.Loop() {
		_, _ = dial("050 000 0101")
	}
}
