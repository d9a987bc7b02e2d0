package transform

import (
	"regexp"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// extract gives some fields of each item, or each match of a regular expression.
// What is to be extracted by its meaning needs a model.
func extract(m ilang.Modifiers) (work, error) {
	switch {
	case m["whr"] != "" || m["col"]+m["mch"] == "":
		return nil, ilang.Errorf(ilang.Unavailable, "EXTC by meaning needs a model; give col=, or mch= with typ=regex")
	case m["mch"]+m["typ"] == "":
		return project(m)
	}
	pattern, err := regexp.Compile(m["mch"])
	if err != nil || m["typ"] != "regex" || m["mch"] == "" || pattern.NumSubexp() > 1 {
		return nil, ilang.Errorf(ilang.InvalidValue, "EXTC takes a regular expression in mch, with typ=regex and at most one group")
	}
	return func(v ilang.Value) (ilang.Value, error) {
		return ilang.List(ilang.Text, through(v, func() func(any, func(any)) error {
			return func(item any, emit func(any)) error {
				field, err := fieldOf(item, m["col"])
				if _, isRecord := field.(ilang.Record); isRecord {
					return ilang.Errorf(ilang.Ambiguous, "the items are records; say which field to search, as in col=note")
				}
				for _, match := range pattern.FindAllStringSubmatch(ilang.TextOf(field), -1) {
					if found := match[len(match)-1]; found != "" {
						emit(found)
					}
				}
				return err
			}
		})), nil
	}, nil
}
