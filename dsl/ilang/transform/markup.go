package transform

import (
	"cmp"
	"encoding/xml"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "#", `\#`,
	"\r\n", "<br>", "\n", "<br>", "\r", "<br>",
)

func cellsOf(row []any, escape func(string) string, between string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		cells[i] = escape(ilang.TextOf(cell))
	}
	return strings.Join(cells, between)
}

// asMarkdown writes a table, or a list if there is only one column.
func asMarkdown(v ilang.Value) (ilang.Value, error) {
	rows, err := gridOf(v)
	isList := !slices.ContainsFunc(rows, func(row []any) bool { return len(row) > 1 }) && v.Format() == ilang.Text
	var lines []string
	for i, row := range rows {
		cells := cellsOf(row, markdownEscapes.Replace, " | ")
		if isList {
			lines = append(lines, "- "+cells)
			continue
		}
		if lines = append(lines, "| "+cells+" |"); i == 0 {
			lines = append(lines, strings.Repeat("| --- ", len(row))+"|")
		}
	}
	return ilang.List(ilang.Text, ilang.Each(lines)), err
}

func asHTML(v ilang.Value) (ilang.Value, error) {
	rows, err := gridOf(v)
	lines := []string{"<table>"}
	for _, row := range rows {
		lines = append(lines, "<tr><td>"+cellsOf(row, html.EscapeString, "</td><td>")+"</td></tr>")
	}
	return ilang.List(ilang.Text, ilang.Each(append(lines, "</table>"))), err
}

// asXML streams an element for each item. A field's name is an attribute, since
// not every name can be an element's.
func asXML(v ilang.Value) (ilang.Value, error) {
	return ilang.Written(ilang.Text, func(w io.Writer) error {
		e, root := xml.NewEncoder(w), xml.StartElement{Name: xml.Name{Local: "items"}}
		e.Indent("", "  ")
		first := e.EncodeToken(root)
		for item, err := range v.Items() {
			if err := cmp.Or(first, err, writeXML(e, "item", item)); err != nil {
				return err
			}
		}
		if err := cmp.Or(e.EncodeToken(root.End()), e.Close()); err != nil {
			return err
		}
		_, err := io.WriteString(w, "\n")
		return err
	}), nil
}

func writeXML(e *xml.Encoder, tag string, item any, attributes ...xml.Attr) error {
	start := xml.StartElement{Name: xml.Name{Local: tag}, Attr: attributes}
	err := e.EncodeToken(start)
	switch item := item.(type) {
	case []any:
		for _, element := range item {
			err = cmp.Or(err, writeXML(e, "item", element))
		}
	case ilang.Record:
		for _, f := range item {
			err = cmp.Or(err, checkXML(f.Name), writeXML(e, "field", f.Item, xml.Attr{Name: xml.Name{Local: "name"}, Value: f.Name}))
		}
	default:
		text := ilang.TextOf(item)
		err = cmp.Or(err, checkXML(text), e.EncodeToken(xml.CharData(text)))
	}
	return cmp.Or(err, e.EncodeToken(start.End()))
}

// checkXML refuses the characters that XML cannot hold, which the encoder would replace.
func checkXML(text string) error {
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == '\uFFFE' || r == '\uFFFF' {
			return ilang.Errorf(ilang.UnsupportedFormat, "%s has the character %U, which XML cannot hold; write fmt=json", quote(text), r)
		}
	}
	return nil
}
