package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"voiceloop/internal/suggest"
	"voiceloop/internal/textfile"
)

// mostEntries bounds the TOML reader, whose time grows with their square.
const mostEntries = 10000

// readFile fills in the file's tables, and returns its other values as flags would take them.
func (s *Settings) readFile() (map[string]string, error) {
	text, err := textfile.Read(s.Config)
	if err != nil {
		return nil, err
	}
	if flaw := textfile.Flaw(s.Config, text); flaw != "" {
		return nil, errors.New(flaw)
	}
	if strings.Count(text, "=")+strings.Count(text, "[") > mostEntries {
		return nil, fmt.Errorf("%s has over %d values, tables and lists", s.Config, mostEntries)
	}
	text = textfile.Newlines(text)
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			row, _ := decode.Position()
			if line := strings.Split(text+"\n", "\n")[row-1]; strings.ContainsAny(line, "“”‘’\u00a0") { // the line is not shown, since it may hold a secret
				err = errors.New("it has a curly quote or a no-break space, as word processors put in; type it again")
			}
			return nil, fmt.Errorf(`%s, line %d: %w (lines look like: voice = "bf_emma", or memory = true)`, s.Config, row, err)
		}
		return nil, fmt.Errorf("%s: %w", s.Config, err)
	}
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable {
			if err := s.readTable(strings.ToLower(key), inner); err != nil {
				return nil, fmt.Errorf("%s: %w", s.Config, err)
			}
			delete(table, key)
		} else if strings.EqualFold(key, "devices") || strings.EqualFold(key, "mcp") {
			return nil, fmt.Errorf("%s: give each of %s its own table, such as [%[2]s.kitchen]", s.Config, key)
		}
	}
	values, err := readValues(table, s.flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Config, err)
	}
	return values, nil
}

func (s *Settings) readTable(name string, table map[string]any) error {
	switch name {
	case "devices":
		return each(name, table, func(inner string) *pflag.FlagSet {
			s.Devices = append(s.Devices, Device{Name: inner})
			return s.Devices[len(s.Devices)-1].flags()
		})
	case "mcp":
		return each(name, table, func(inner string) *pflag.FlagSet {
			s.MCP = append(s.MCP, Server{Name: inner})
			return s.MCP[len(s.MCP)-1].flags()
		})
	case "home":
		return fill(name, table, s.homeFlags())
	case "levels":
		return fill(name, table, s.levelFlags())
	case "gateway":
		return fill(name, table, fields(map[string]*string{"token": &s.GatewayToken}, nil))
	case "routes":
		return fill(name, table, s.Routes.flags())
	}
	return fmt.Errorf("there is no table [%s]%s; other settings go at the top of the file", name, suggest.Hint(name, []string{"devices", "mcp", "home", "routes", "levels", "gateway"}))
}

// each fills in the flags that add returns for each table within one.
func each(name string, table map[string]any, add func(inner string) *pflag.FlagSet) error {
	for _, inner := range slices.Sorted(maps.Keys(table)) {
		fields, isTable := table[inner].(map[string]any)
		if !isTable {
			return fmt.Errorf("%s is under [%s]; give each its own table, such as [%[2]s.kitchen]", inner, name)
		}
		if err := fill(name+"."+inner, fields, add(inner)); err != nil {
			return err
		}
	}
	return nil
}

// fields returns flags for the fields of a table, which are strings and lists.
func fields(texts map[string]*string, lists map[string]*[]string) *pflag.FlagSet {
	f := pflag.NewFlagSet("table", pflag.ContinueOnError)
	for name, field := range texts {
		f.StringVar(field, name, *field, "")
	}
	for name, field := range lists {
		f.StringSliceVar(field, name, nil, "")
	}
	return f
}

// fill sets flags from a table.
func fill(name string, table map[string]any, flags *pflag.FlagSet) error {
	values, err := readValues(table, flags)
	for field, value := range values {
		err = errors.Join(err, flags.Lookup(field).Value.Set(value))
	}
	if err != nil {
		return fmt.Errorf("[%s]: %w (settings that belong to no table go above the first)", name, err)
	}
	return nil
}

func readValues(table map[string]any, flags *pflag.FlagSet) (map[string]string, error) {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	values := map[string]string{}
	for key, value := range table {
		name := strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		flag := flags.Lookup(name)
		if flag == nil {
			return nil, fmt.Errorf("there is no setting %.60q%s", key, suggest.Hint(name, names))
		}
		if _, twice := values[name]; twice {
			return nil, fmt.Errorf("%s is set twice", name)
		}
		items, isList := value.([]any)
		if _, isTable := value.(map[string]any); isTable || isList && flag.Value.Type() != "stringSlice" {
			return nil, fmt.Errorf("%s takes a single value", name)
		}
		if !isList {
			items = []any{value}
		}
		texts := make([]string, len(items))
		for i, item := range items {
			if texts[i] = fmt.Sprint(item); isList { // a flag reads its list as CSV
				texts[i] = `"` + strings.ReplaceAll(texts[i], `"`, `""`) + `"`
			}
		}
		values[name] = strings.Join(texts, ",")
	}
	return values, nil
}
