package app

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"voiceloop/internal/term"
)

// table prints rows under their columns' names or, with --json, one object a row.
func (a *App) table(columns []string, rows [][]any) error {
	if a.JSON {
		for _, row := range rows {
			object := map[string]any{}
			for i, name := range columns {
				object[name] = row[i]
			}
			if err := json.NewEncoder(a.out).Encode(object); err != nil {
				return err
			}
		}
		return nil
	}
	out := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, strings.ToUpper(strings.Join(columns, "\t")))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = term.Plain(fmt.Sprint(cell))
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	return out.Flush()
}
