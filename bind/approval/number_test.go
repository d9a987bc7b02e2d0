package approval

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANumberIsReadAsPeopleTypeIt(t *testing.T) {
	for typed, want := range map[string]string{
		"1250.50": "1250.50", "١٢٥٠٫٥٠": "1250.50", "۱۲۵۰٫۵": "1250.5", "١٢5.٥": "125.5",
		"\u00a07\u00a0": "7", "\u200f\u061c-٧\u200e": "-7", "−7": "-7", "+7": "7", "007": "7", "0": "0", ".5": "0.5", "00.50": "0.50",
		"9007199254740993.01": "9007199254740993.01",
	} {
		n, mistake := readNumber(typed)
		assert.Empty(t, mistake, typed)
		assert.Equal(t, want, n.String(), typed)
	}
}

func TestASeparatorIsNeverGuessedAt(t *testing.T) {
	for _, typed := range []string{"1,250", "1,25", "1,250.50", "1.250,50", "1.250.000", "1 250", "1\u202f250", "1'250", "١٬٢٥٠", "١،٥"} {
		_, mistake := readNumber(typed)
		assert.Equal(t, "mistake.separator", mistake, typed)
	}
}

func TestWhatIsNoPlainNumberIsRefused(t *testing.T) {
	for _, typed := range []string{"", "-", ".", "5.", ",5", "1e3", "0x10", "12 SAR", "(5)", "5-", "\u202e21", strings.Repeat("9", 100)} {
		_, mistake := readNumber(typed)
		assert.Equal(t, "mistake.number", mistake, typed)
	}
}
