package validate

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// ReadCatalogs reads the catalogs against which plans are checked with no system
// at hand. The file is either the JSON of one [nilwire.Catalog], or a validation
// context in the standard's form, which gives one catalog for each of its workspaces.
func ReadCatalogs(file []byte) ([]nilwire.Catalog, error) {
	return jsonx.ReadFile(file, func(root jsonx.Node) []nilwire.Catalog {
		o := root.Object()
		if !o.Get("verbs").Present() {
			return readContext(o)
		}
		var catalog nilwire.Catalog
		root.Into(&catalog)
		o.Need("workspace")
		return []nilwire.Catalog{catalog}
	})
}

func readContext(o jsonx.Object) (catalogs []nilwire.Catalog) {
	o.Only("$comment", "conformance", "skills", "query_skills", "read_verbs", "workspaces")
	verbs := slices.Concat(readSkills(o.Get("skills"), false), readSkills(o.Get("query_skills"), true))
	for _, name := range jsonx.List(o.Get("read_verbs"), readVerbName) {
		if !slices.ContainsFunc(verbs, func(v nilwire.VerbInfo) bool { return v.Name == name }) {
			verbs = append(verbs, nilwire.VerbInfo{Name: name, Read: true})
		}
	}
	slices.SortStableFunc(verbs, func(a, b nilwire.VerbInfo) int { return strings.Compare(a.Name, b.Name) })

	for name, workspace := range o.Need("workspaces").Object().All() {
		scopes := jsonx.List(workspace.Object().Only("$comment", "scopes").Need("scopes"), readScope)
		catalog := nilwire.Catalog{Workspace: name, Scopes: append([]string{}, scopes...), Verbs: slices.Clone(verbs)}
		for i := range catalog.Verbs {
			catalog.Verbs[i].Granted = covers(scopes, catalog.Verbs[i].Name)
		}
		catalogs = append(catalogs, catalog)
	}
	return catalogs
}

func readSkills(skills jsonx.Node, read bool) (verbs []nilwire.VerbInfo) {
	for name, skill := range skills.Object().All() {
		o := skill.Object().Only("$comment", "description", "deprecated", "required_verbs", "hint_schema", "response_schema")
		info := nilwire.VerbInfo{
			Skill: name, Read: read, Description: o.Get("description").Text(),
			Args: readSchema(o.Get("hint_schema")), Answer: readSchema(o.Get("response_schema")),
		}
		if o.Get("deprecated").Bool() {
			info.Deprecated = "use the verb that replaces it"
		}
		for _, info.Name = range jsonx.List(o.Need("required_verbs"), readVerbName) {
			verbs = append(verbs, info)
		}
	}
	return verbs
}

func readSchema(n jsonx.Node) json.RawMessage {
	schema := n.RawObject()
	if _, err := compile(schema); schema != nil && err != nil {
		n.Fail("is not a usable JSON Schema: %v", err)
	}
	return schema
}

func readVerbName(n jsonx.Node) string {
	if !nilwire.IsVerbName(n.Text()) {
		n.Fail("%s is not a verb, such as commerce.get_product", jsonx.Quote(n.Text()))
	}
	return n.Text()
}

func readScope(n jsonx.Node) string {
	if err := pattern.Check(n.Text()); err != nil {
		n.Fail("%v", err)
	}
	return n.Text()
}
