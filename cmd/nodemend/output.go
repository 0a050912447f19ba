package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// format is the value of -o. The empty one is for people.
type format string

const (
	formatJSON format = "json"
	formatYAML format = "yaml"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if value != string(formatJSON) && value != string(formatYAML) {
		return errors.New("choose json or yaml")
	}
	*f = format(value)
	return nil
}

func (f *format) addTo(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "write json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{string(formatJSON), string(formatYAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// encode writes data as one document of a stream.
func (f format) encode(out io.Writer, data any) error {
	if f == formatYAML {
		document, err := yaml.Marshal(data)
		if err == nil {
			_, err = fmt.Fprintf(out, "---\n%s", document)
		}
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(data)
}

// sheetFormat is the value of -o for a command whose data also fits a spreadsheet.
type sheetFormat struct{ format }

const formatCSV format = "csv"

func (f *sheetFormat) Set(value string) error {
	switch value {
	case "table":
		f.format = ""
	case string(formatCSV):
		f.format = formatCSV
	default:
		if f.format.Set(value) != nil {
			return errors.New("choose table, json, yaml or csv")
		}
	}
	return nil
}

func (f *sheetFormat) addTo(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "write a table, json, yaml or csv")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"table", string(formatJSON), string(formatYAML), string(formatCSV)}, cobra.ShellCompDirectiveNoFileComp))
}
