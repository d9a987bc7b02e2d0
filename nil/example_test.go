package nilwire_test

import (
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

func ExampleDecode() {
	commit, _ := nilwire.Decode[nilwire.Commit]([]byte(`{"proposal": "p_0001", "idempotency_key": "turn-17-a"}`))
	fmt.Println(commit.Proposal, commit.Key)

	_, refusal := nilwire.Decode[nilwire.Commit]([]byte(`{"proposal_id": "p_0001", "idempotency_key": "turn-17-a"}`))
	fmt.Println(refusal)
	// Output:
	// p_0001 turn-17-a
	// MALFORMED: proposal_id is not a member here; write "proposal"
}

func ExampleMoney() {
	net := nilwire.MustMoney("33.30", "SAR")
	vat, _ := net.Times(nilwire.MustDecimal("0.15"))
	total, _ := net.Add(vat)
	fmt.Println(total)

	_, err := nilwire.ParseMoney("700.5", "JPY")
	fmt.Println(err)
	// Output:
	// 38.30 SAR
	// 700.5 has too many decimals: JPY has 0, and amounts are never rounded
}
