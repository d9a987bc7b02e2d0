package preview

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/internal/niltag"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// ShapeOf derives a shape from a struct. A fact has its field's JSON name, and
// is optional if the field is a pointer or is tagged omitzero or omitempty.
// A string is free text. The nil tag says more, in words parted by commas:
//
//	nil:"id"              a string or an integer that names a record
//	nil:"enum=paid|void"  a string that is one of these
//	nil:"secret"          never shown, and free to be a map or bytes
//
// The stored facts are what runs, so a field that would not come back from
// JSON as it went in is an error.
func ShapeOf[F any]() (Shape, error) {
	t := reflect.TypeFor[F]()
	root, err := site{path: t.String()}.describe(t)
	if err != nil {
		return nil, err
	}
	if root.Kind != KindObject || root.Optional {
		return nil, fmt.Errorf("%v cannot hold facts; use a plain struct, with a named field for each", t)
	}
	return root.Facts, root.Facts.Validate()
}

// A site is where a type stands in the struct, with what its tags say.
type site struct {
	path       string
	above      []reflect.Type
	id, secret bool
	enum       []string
}

func (s site) errorf(format string, args ...any) error {
	return fmt.Errorf("%s %s", s.path, fmt.Sprintf(format, args...))
}

func (s site) describe(t reflect.Type) (Fact, error) {
	if slices.Contains(s.above, t) {
		return s.opaque("contains itself")
	}
	s.above = append(slices.Clip(s.above), t)
	switch {
	case t.Kind() == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		fact, err := s.describe(t.Elem())
		fact.Optional = true
		return fact, err
	case scalarKind(t) != "":
		return s.scalar(scalarKind(t))
	case writesItself(t) && readsItself(t):
		return s.opaque("has a JSON form of its own")
	case writesItself(t) || readsItself(t):
		return Fact{}, s.errorf("is a %v, which has a method to marshal or to unmarshal but not both; add the other", t)
	case t == reflect.TypeFor[time.Duration]():
		return Fact{}, s.errorf("is a time.Duration, which has no JSON form; use an integer and name its unit")
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return s.list(t)
	case reflect.Map:
		return s.dictionary(t)
	case reflect.Struct:
		return s.object(t)
	case reflect.Float32, reflect.Float64:
		return Fact{}, s.errorf("is a float, which loses digits; use nilwire.Decimal, or nilwire.Money for an amount")
	default:
		return Fact{}, s.errorf("is a %v, which would not come back from JSON as it went in; use a concrete type of data", t)
	}
}

func (s site) scalar(kind Kind) (Fact, error) {
	switch {
	case !s.id && s.enum == nil:
		return Fact{Kind: kind}, nil
	case kind == KindText && !s.id:
		return Fact{Kind: KindEnum, Values: s.enum}, nil
	case kind == KindText && s.enum == nil:
		return Fact{Kind: KindID}, nil
	case kind == KindInteger && s.enum == nil:
		return Fact{Kind: KindNumericID}, nil
	}
	return Fact{}, s.errorf("has a nil tag that does not fit: an id is a string or an integer, an enum is a string, and nothing is both")
}

func (s site) opaque(why string) (Fact, error) {
	if !s.secret {
		return Fact{}, s.errorf(`%s, so it cannot be previewed; use a struct, a slice or a plain value, or tag it nil:"secret"`, why)
	}
	return Fact{Kind: KindOpaque, Optional: true}, nil
}

func (s site) list(t reflect.Type) (Fact, error) {
	if t.Elem() == reflect.TypeFor[byte]() {
		return s.opaque("is bytes")
	}
	item, err := s.describe(t.Elem())
	if err == nil && s.secret && item.Optional {
		return s.opaque("may hold nulls")
	}
	item.Optional = false
	return Fact{Kind: KindList, Of: &item}, err
}

func (s site) dictionary(t reflect.Type) (Fact, error) {
	if key := scalarKind(t.Key()); key != KindText && key != KindInteger {
		return Fact{}, s.errorf("has keys of type %v, which JSON cannot hold; use strings", t.Key())
	}
	if _, err := s.describe(t.Elem()); err != nil {
		return Fact{}, err
	}
	return s.opaque("is a map")
}

func (s site) object(t reflect.Type) (Fact, error) {
	if t.PkgPath() == reflect.TypeFor[Date]().PkgPath() && strings.HasPrefix(t.Name(), "Change[") {
		side, err := s.describe(t.Field(0).Type)
		return Fact{Kind: KindChange, Of: &side}, err
	}
	object, err := s.scalar(KindObject)
	if err != nil {
		return Fact{}, err
	}
	for field := range t.Fields() {
		facts, err := site{path: s.path + "." + field.Name, above: s.above, secret: s.secret}.field(field)
		if err != nil {
			return Fact{}, err
		}
		object.Facts = append(object.Facts, facts...)
	}
	return object, nil
}

// field describes one field, or all those of an embedded struct.
func (s site) field(field reflect.StructField) (Shape, error) {
	options := strings.Split(field.Tag.Get("json"), ",")
	name, options := options[0], options[1:]
	embedded := field.Anonymous && name == ""
	if name == "-" || !field.IsExported() && !embedded {
		return nil, s.errorf(`is left out of JSON, so it would be lost before the action runs; export it, with nil:"secret" if it is not to be shown`)
	}
	inherited := s.secret
	if err := s.readTag(field); err != nil {
		return nil, err
	}
	fact, err := s.describe(field.Type)
	if err != nil {
		return nil, err
	}
	if embedded {
		if fact.Kind != KindObject || fact.Optional || s.secret != inherited || len(options) > 0 {
			return nil, s.errorf("is embedded, which only a plain, untagged struct may be; give the field a name")
		}
		return fact.Facts, nil
	}
	for _, option := range options {
		mayBeEmpty := fact.hasParts() || slices.Contains([]Kind{KindText, KindID, KindOpaque}, fact.Kind)
		switch {
		case option != "omitzero" && option != "omitempty":
			return nil, s.errorf("has the json option %q; only omitzero and omitempty are supported", option)
		case option == "omitempty" && field.Type.Kind() == reflect.Pointer && mayBeEmpty:
			return nil, s.errorf("is a pointer with omitempty, so an empty value would come back as nil; write omitzero")
		}
		fact.Optional = true
	}
	fact.Name, fact.Secret = cmp.Or(name, field.Name), s.secret
	return Shape{fact}, nil
}

func (s *site) readTag(field reflect.StructField) error {
	tag, err := niltag.Of(field)
	switch {
	case err != nil:
		return s.errorf("%v", err)
	case tag.Min != "" || tag.Max != "":
		return s.errorf("has a min or a max, which bound args and not facts; give the args a struct of their own")
	}
	s.id, s.enum, s.secret = tag.ID, tag.Enum, s.secret || tag.Secret
	return nil
}

// scalarKind returns the kind of a type that is one plain value, or nothing.
func scalarKind(t reflect.Type) Kind {
	switch t {
	case reflect.TypeFor[nilwire.Money]():
		return KindMoney
	case reflect.TypeFor[nilwire.Decimal](), reflect.TypeFor[json.Number]():
		return KindDecimal
	case reflect.TypeFor[Date]():
		return KindDate
	case reflect.TypeFor[time.Time]():
		return KindTime
	case reflect.TypeFor[time.Duration]():
		return ""
	}
	switch zero := reflect.Zero(t); {
	case has[json.Marshaler](t) || has[jsonv2.MarshalerTo](t):
		return ""
	case has[encoding.TextMarshaler](t) && has[encoding.TextUnmarshaler](t):
		return KindText
	case writesItself(t) || readsItself(t):
		return ""
	case t.Kind() == reflect.String:
		return KindText
	case t.Kind() == reflect.Bool:
		return KindBool
	case zero.CanInt() || zero.CanUint():
		return KindInteger
	}
	return ""
}

func writesItself(t reflect.Type) bool {
	return has[json.Marshaler](t) || has[jsonv2.MarshalerTo](t) || has[encoding.TextMarshaler](t)
}

func readsItself(t reflect.Type) bool {
	return has[json.Unmarshaler](t) || has[jsonv2.UnmarshalerFrom](t) || has[encoding.TextUnmarshaler](t)
}

func has[Methods any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Methods]())
}
