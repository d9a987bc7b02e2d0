package transform

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// ReadAs returns what a step's fmt says about how to read its input, or nil if it
// has no fmt. For CSV, mch is the separator.
func ReadAs(m ilang.Modifiers) (func(ilang.Value) ilang.Value, error) {
	f := ilang.Format(m["fmt"])
	var separator rune
	if _, given := m["mch"]; given {
		text := separatorIn(m)
		if separator, _ = utf8.DecodeRuneInString(text); f != ilang.CSV || string(separator) != text || strings.ContainsAny(text, "\"\r\n\uFFFD") {
			return nil, ilang.Errorf(ilang.InvalidValue, "mch here is the one character that parts the cells of fmt=csv")
		}
	}
	switch {
	case f == "":
		return nil, nil
	case !slices.Contains([]ilang.Format{ilang.Text, ilang.JSON, ilang.JSONL, ilang.CSV, ilang.Bytes}, f):
		return nil, ilang.Errorf(ilang.UnsupportedFormat, "fmt=%q cannot be read; write text, json, jsonl, csv or bytes", f)
	}
	return func(v ilang.Value) ilang.Value { return v.As(f, separator) }, nil
}

func parse(m ilang.Modifiers) (work, error) {
	as, err := ReadAs(m)
	return func(v ilang.Value) (ilang.Value, error) {
		if as != nil {
			v = as(v)
		}
		switch {
		case v.Format() == ilang.JSON:
			item, err := v.Item()
			return ilang.Of(item), err
		case v.Format() == ilang.Text && as == nil:
			return v, ilang.Errorf(ilang.Ambiguous, "the input is plain text; say what it holds, as in fmt=json or fmt=csv")
		case v.Format() == ilang.Bytes:
			return v, nil
		}
		return v.With(v.Items()), nil
	}, err
}

// validate is true if the input is well formed in its format.
func validate(m ilang.Modifiers) (work, error) {
	as, err := ReadAs(m)
	return func(v ilang.Value) (ilang.Value, error) {
		if as != nil {
			v = as(v)
		}
		err := selection{}.visit(v, func(any, bool) bool { return true })
		if e, ok := errors.AsType[*ilang.Error](err); ok && e.Code == ilang.UnsupportedFormat && e.Line == 0 {
			return ilang.Of(false), nil
		}
		return ilang.Of(true), err
	}, err
}

var formatters = map[string]work{
	"text":  func(v ilang.Value) (ilang.Value, error) { return ilang.List(ilang.Text, v.Items()), nil },
	"jsonl": func(v ilang.Value) (ilang.Value, error) { return ilang.List(ilang.JSONL, v.Items()), nil },
	"json":  asJSON,
	"csv":   asCSV,
	"md":    asMarkdown,
	"html":  asHTML,
	"xml":   asXML,
}

func format(m ilang.Modifiers) (work, error) {
	if do := formatters[m["fmt"]]; do != nil {
		return do, nil
	}
	return nil, cmp.Or(need(m, "fmt"), error(ilang.Errorf(ilang.UnsupportedFormat, "fmt=%q cannot be written; write text, json, jsonl, csv, md, html or xml", m["fmt"])))
}

func asJSON(v ilang.Value) (ilang.Value, error) {
	if v.Format() != ilang.JSON || v.IsList() {
		return ilang.List(ilang.JSON, v.Items()), nil
	}
	item, err := v.Item()
	if _, isText := item.(string); isText {
		return v, err
	}
	return ilang.Of(item), err
}

// asCSV gives every record all of the columns that any has.
func asCSV(v ilang.Value) (ilang.Value, error) {
	if v.Format() == ilang.CSV {
		return v.With(v.Items()), nil
	}
	all, err := v.All()
	columns := fieldsIn[any](all)
	if err := fits(len(all), len(columns.names)); err != nil {
		return v, err
	}
	if len(columns.names) > 0 { // the first row decides the header
		first, ok := all[0].(ilang.Record)
		if !ok {
			return v, noField(all[0], columns.names[0])
		}
		for _, f := range first {
			*columns.at(f.Name) = f.Item
		}
		all[0] = columns.record(func(item any) any { return item })
	}
	return ilang.List(ilang.CSV, ilang.Each(all)), err
}

var conversions = map[string]func(any) (any, error){
	"str": func(item any) (any, error) { return ilang.TextOf(item), nil }, //nolint:unparam // the others can fail
	"num": func(item any) (any, error) {
		n, err := plainNumber(item)
		return json.Number(n.String()), err
	},
	"int": func(item any) (any, error) {
		n, isNumber := decimalOf(item)
		if whole, ok := n.Int64(); ok && isNumber {
			return json.Number(strconv.FormatInt(whole, 10)), nil
		}
		return nil, ilang.Errorf(ilang.TypeMismatch, "%s is not a whole number", quote(item))
	},
	"bool": func(item any) (any, error) {
		if is, err := strconv.ParseBool(strings.TrimSpace(ilang.TextOf(item))); err == nil {
			return is, nil
		}
		return nil, ilang.Errorf(ilang.TypeMismatch, "%s is neither true nor false", quote(item))
	},
}

// convert changes the type of each item, or of some columns, and then the format.
func convert(m ilang.Modifiers) (work, error) {
	if m["typ"] == "" && m["col"] == "" {
		return format(m)
	}
	to, names := conversions[m["typ"]], columnsIn(m)
	if to == nil {
		return nil, ilang.Errorf(ilang.InvalidValue, "CONV takes typ= one of str, int, num and bool")
	}
	reformat, err := work(unchanged), error(nil)
	if m["fmt"] != "" {
		reformat, err = format(m)
	}
	return func(v ilang.Value) (ilang.Value, error) {
		return reformat(v.With(mapped(v, func(item any) (any, error) { return convertFields(item, names, to) })))
	}, err
}

func convertFields(item any, names []string, to func(any) (any, error)) (_ any, err error) {
	if len(names) == 0 {
		return to(item)
	}
	record, _ := item.(ilang.Record)
	record = slices.Clone(record)
	for _, name := range names {
		switch i := slices.IndexFunc(record, func(f ilang.Field) bool { return f.Name == name }); {
		case i < 0:
			return nil, noField(item, name)
		case isEmpty(record[i].Item):
			record[i].Item = nil
		default:
			if record[i].Item, err = to(record[i].Item); err != nil {
				return nil, err
			}
		}
	}
	return record, nil
}
