package transform

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// separatorIn reads mch as a separator, in which \n and \t need no quotes.
func separatorIn(m ilang.Modifiers) string {
	separator, given := m["mch"]
	if !given {
		return "\n"
	}
	return strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(separator)
}

func split(m ilang.Modifiers) (work, error) {
	pattern := regexp.QuoteMeta(separatorIn(m))
	if m["typ"] == "regex" {
		pattern = m["mch"]
	}
	separator, err := regexp.Compile(pattern)
	if err != nil || pattern == "" || m["typ"] != "" && m["typ"] != "regex" {
		return nil, ilang.Errorf(ilang.InvalidValue, "SPLIT takes a separator in mch, or a regular expression with typ=regex")
	}
	return func(v ilang.Value) (ilang.Value, error) {
		if v = v.As(ilang.Text, 0); pattern == "\n" {
			return v.With(v.Items()), nil
		}
		text, err := v.Text()
		text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
		return v.With(ilang.Each(separator.Split(text, -1))), err
	}, nil
}

// merge joins text with a separator, and lists, tables and JSON into one list.
func merge(m ilang.Modifiers) (work, error) {
	separator := separatorIn(m)
	return func(v ilang.Value) (ilang.Value, error) {
		format, err := formatOfParts(v)
		if _, given := m["mch"]; err != nil || given || format == ilang.Text {
			return ilang.Written(ilang.Text, func(w io.Writer) error { return join(w, v, separator) }), err
		}
		return ilang.List(format, func(yield func(any, error) bool) {
			for part, err := range v.Parts() {
				if err != nil {
					yield(nil, err)
					return
				}
				for item, err := range part.Items() {
					if !yield(item, err) || err != nil {
						return
					}
				}
			}
		}), nil
	}, nil
}

// formatOfParts is text unless all of the parts have one structured format.
func formatOfParts(v ilang.Value) (format ilang.Format, err error) {
	for part, err := range v.Parts() {
		switch f := part.Format(); {
		case err != nil:
			return "", err
		case f == ilang.Text || f == ilang.Bytes || format != "" && f != format:
			return ilang.Text, nil
		default:
			format = f
		}
	}
	if format == "" || v.Format() != ilang.Text {
		format = v.Format()
	}
	return format, nil
}

// join ends each part's last line, or puts another separator between the parts.
func join(w io.Writer, v ilang.Value, separator string) error {
	out, before := &tailWriter{w: w}, ""
	for part, err := range v.Parts() {
		if err != nil {
			return err
		}
		_, _ = io.WriteString(out, before) // out keeps its error
		out.last = 0
		if err := part.Decoded().Write(out); err != nil {
			return err
		}
		if separator != "\n" {
			before = separator
		} else if out.last != '\n' {
			_, _ = io.WriteString(out, "\n")
		}
	}
	return out.err
}

type tailWriter struct {
	w    io.Writer
	last byte
	err  error
}

func (t *tailWriter) Write(p []byte) (n int, _ error) {
	if len(p) > 0 && t.err == nil {
		t.last = p[len(p)-1]
		n, t.err = t.w.Write(p)
	}
	return n, t.err
}

func chunk(m ilang.Modifiers) (work, error) {
	size := m.Int("cap", 0)
	if size == 0 {
		return nil, ilang.Errorf(ilang.InvalidModifier, "CHNK needs the number of items in a chunk, as in cap=100")
	}
	return func(v ilang.Value) (ilang.Value, error) {
		all, err := v.All()
		return ilang.List(ilang.JSON, ilang.Each(slices.Collect(slices.Chunk(all, size)))), err
	}, nil
}

// flatten lifts the items of inner lists, and names a record's inner fields as outer.inner.
func flatten(v ilang.Value) (ilang.Value, error) {
	var lift func(item any, emit func(any)) error
	lift = func(item any, emit func(any)) (err error) {
		switch item := item.(type) {
		case []any:
			for i := 0; i < len(item) && err == nil; i++ {
				err = lift(item[i], emit)
			}
		case ilang.Record:
			if !slices.ContainsFunc(item, isNested) {
				emit(item)
				break
			}
			var flat ordered[any]
			if err = spread(&flat, "", item); err == nil {
				emit(flat.record(func(item any) any { return item }))
			}
		default:
			emit(item)
		}
		return err
	}
	return v.With(through(v, func() func(any, func(any)) error { return lift })), nil
}

func isNested(f ilang.Field) bool {
	_, nested := f.Item.(ilang.Record)
	return nested
}

func spread(flat *ordered[any], prefix string, record ilang.Record) (err error) {
	for i := 0; i < len(record) && err == nil; i++ {
		name := prefix + record[i].Name
		switch inner, _ := record[i].Item.(ilang.Record); {
		case len(inner) > 0:
			err = spread(flat, name+".", inner)
		case flat.values[name] != nil:
			err = ilang.Errorf(ilang.Ambiguous, "two fields would both be named %q", name)
		default:
			*flat.at(name) = record[i].Item
		}
	}
	return err
}

func group(m ilang.Modifiers) (work, error) {
	return func(v ilang.Value) (ilang.Value, error) {
		all, err := v.All()
		var groups ordered[[]any]
		for i := 0; i < len(all) && err == nil; i++ {
			var key any
			key, err = fieldOf(all[i], m["grp"])
			members := groups.at(strings.TrimSpace(ilang.TextOf(key)))
			*members = append(*members, all[i])
		}
		return ilang.Of(groups.record(func(members []any) any { return members })), err
	}, need(m, "grp")
}
