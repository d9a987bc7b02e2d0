// Package declare holds the steps that the profiles' verbs share: checking a
// backend's binding, reading args, and reading an effect back.
package declare

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/verb"
)

// Complete returns an error that names each field which a binding leaves out,
// other than those tagged profile:"optional".
func Complete(binding any) error {
	value := reflect.ValueOf(binding)
	if names := missing(value, ""); len(names) > 0 {
		return fmt.Errorf("%v lacks %s; the verb needs each of them from the backend", value.Type(), strings.Join(names, ", "))
	}
	return nil
}

func missing(binding reflect.Value, path string) (names []string) {
	for field, value := range binding.Fields() {
		switch {
		case !field.IsExported():
		case value.IsZero():
			if field.Tag.Get("profile") != "optional" {
				names = append(names, path+field.Name)
			}
		case value.Kind() == reflect.Struct:
			names = append(names, missing(value, path+field.Name+".")...)
		}
	}
	return names
}

// Compile compiles the verb that a binding declares.
func Compile[V verb.Verb](declared func() (V, error), languages []preview.Language) (*verb.Compiled, error) {
	v, err := declared()
	if err != nil {
		return nil, err
	}
	return v.Compile(languages...)
}

// Everyone opens a verb to customers' agents too.
func Everyone() []grant.Audience {
	return []grant.Audience{grant.Owner, grant.Automation, grant.ThirdParty, grant.Customer}
}
