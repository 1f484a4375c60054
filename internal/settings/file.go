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

// readFile fills in the file's tables, and returns its other values as flags would take them.
func (s *Settings) readFile() (map[string]string, error) {
	text, err := textfile.Read(s.Config)
	if err != nil {
		return nil, err
	}
	var table map[string]any
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			row, _ := decode.Position()
			return nil, fmt.Errorf(`%s, line %d: %w (lines look like: voice = "bf_emma")`, s.Config, row, err)
		}
		return nil, fmt.Errorf("%s: %w", s.Config, err)
	}
	for key, value := range table {
		if inner, isTable := value.(map[string]any); isTable {
			if err := s.readTable(strings.ToLower(key), inner); err != nil {
				return nil, fmt.Errorf("%s: %w", s.Config, err)
			}
			delete(table, key)
		}
	}
	values, err := readValues(table, s.flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Config, err)
	}
	return values, nil
}

func (s *Settings) readTable(name string, table map[string]any) error {
	if name != "devices" {
		return fmt.Errorf("there is no table [%s]%s; other settings go at the top of the file", name, suggest.Hint(name, []string{"devices"}))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		device := Device{Name: name}
		fields, isTable := table[name].(map[string]any)
		if !isTable {
			return fmt.Errorf("%s is under [devices]; give each device a table of its own, such as [devices.kitchen]", name)
		}
		if err := fill(fields, device.flags()); err != nil {
			return fmt.Errorf("[devices.%s]: %w", name, err)
		}
		s.Devices = append(s.Devices, device)
	}
	return nil
}

// fill sets flags from a table.
func fill(table map[string]any, flags *pflag.FlagSet) error {
	values, err := readValues(table, flags)
	for name, value := range values {
		if flags.Set(name, value) != nil {
			return fmt.Errorf("%s takes %s", name, kinds[flags.Lookup(name).Value.Type()])
		}
	}
	return err
}

func readValues(table map[string]any, flags *pflag.FlagSet) (map[string]string, error) {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	values := map[string]string{}
	for key, value := range table {
		name := strings.ToLower(strings.ReplaceAll(key, "_", "-"))
		flag := flags.Lookup(name)
		if flag == nil {
			return nil, fmt.Errorf("there is no setting %q%s", key, suggest.Hint(name, names))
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
			texts[i] = fmt.Sprint(item)
		}
		values[name] = strings.Join(texts, ",")
	}
	return values, nil
}
