package preview

import "github.com/nilscript-go/nilscript/dsl/guard"

// Type returns the type of the facts for a guard, which cannot read the secret ones.
func (s Shape) Type() *guard.Type { return s.root().guardType() }

func (f *Fact) guardType() *guard.Type {
	object := func(members map[string]*guard.Type) *guard.Type {
		return &guard.Type{Kind: guard.Object, Members: members}
	}
	switch f.Kind {
	case KindBool:
		return &guard.Type{Kind: guard.Bool}
	case KindInteger, KindNumericID, KindDecimal:
		return &guard.Type{Kind: guard.Number}
	case KindDate, KindTime:
		return &guard.Type{Kind: guard.String, Words: true}
	case KindMoney:
		return object(map[string]*guard.Type{"amount": {Kind: guard.String}, "currency": {Kind: guard.String, Words: true}})
	case KindList:
		return &guard.Type{Kind: guard.List, Item: f.Of.guardType()}
	case KindChange:
		return object(map[string]*guard.Type{"before": f.Of.guardType(), "after": f.Of.guardType()})
	case KindObject:
		members := map[string]*guard.Type{}
		for _, member := range f.Facts {
			if !member.Secret {
				members[member.Name] = member.guardType()
			}
		}
		return object(members)
	default:
		return &guard.Type{Kind: guard.String}
	}
}
