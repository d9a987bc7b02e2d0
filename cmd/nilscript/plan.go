package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A planFile is a plan as the command line gave it.
type planFile struct {
	name  string
	text  []byte
	input json.RawMessage // nil if none was given
}

func addInputFlag(cmd *cobra.Command, input *string) {
	cmd.Flags().StringVar(input, "input", "", "the `JSON` object that the plan reads as $.input, or @FILE")
}

func readPlan(cmd *cobra.Command, name, input string) (p planFile, err error) {
	p.name = fileName(name)
	if p.text, err = readFile(cmd, name); err != nil {
		return p, err
	}
	if cmd.Flags().Changed("input") {
		if p.input, err = readInput(cmd, input); err != nil {
			return p, fmt.Errorf("--input: %w", err)
		}
	}
	return p, nil
}

func readInput(cmd *cobra.Command, flag string) (json.RawMessage, error) {
	object := func(text []byte) (json.RawMessage, error) { return jsonx.ReadFile(text, jsonx.Node.RawObject) }
	if name, isFile := strings.CutPrefix(flag, "@"); isFile {
		return parseFile(cmd, name, object)
	}
	return object([]byte(flag))
}

// workspace returns the one that the plan names, if that can be made out.
func (p planFile) workspace() string {
	plan, _ := dsl.Parse(p.text)
	return plan.Workspace.Value
}
