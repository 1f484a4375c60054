// Command eval scores the grammar, with no language model, on a folder of home commands.
//
// It reads two formats. In that of home-assistant-datasets, each home has a _fixtures.yaml and tasks with
// expect_changes, and is scored by final state. In that of OHF-Voice/intents, each folder is named for an
// intent, and a sentence is scored by what it would do. Opening the house is allowed, and confirmations are granted.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The scores of a sentence. It is wrong if anything other than what was asked is done or answered.
const right, wrong, unhandled = "right", "wrong", "unhandled"

// thing is an area, a floor, a device or an entity.
type thing struct {
	ID, Name, Domain, Area, Floor, Device string
	Aliases                               []string
	State                                 any
	Attributes                            map[string]any
	Exposed                               *bool `json:"is_exposed"`
}

type test struct {
	Sentences []string
	Slots     map[string]any
	Setup     map[string]thing
	Expect    map[string]thing `json:"expect_changes"`
	Ignore    map[string]any   `json:"ignore_changes"`
	Device    string           `json:"context_device"`
}

// file is any of a set's.
type file struct {
	Floors, Areas, Devices, Entities []thing
	Tests                            []test
}

// load goes by way of JSON, so that values have the types that Home Assistant's do.
func load(path string) (f file, err error) {
	data, err := os.ReadFile(path)
	var value any
	if err == nil {
		err = yaml.Unmarshal(data, &value)
	}
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		return f, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./home/eval DIR")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "eval:", err)
		os.Exit(1)
	}
}

func run(dir string, out io.Writer) error {
	scratch, err := os.MkdirTemp("", "eval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	counts := map[string]int{}
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".yaml" && filepath.Ext(path) != ".yml" {
			return err
		}
		f, err := load(path)
		if err != nil {
			return err
		}
		fixtures, intent := f, filepath.Base(filepath.Dir(absolute(path)))
		if len(f.Tests) > 0 && len(f.Entities) == 0 && !strings.HasPrefix(intent, "Hass") {
			if fixtures, err = load(filepath.Join(filepath.Dir(path), "_fixtures.yaml")); err != nil {
				return err
			}
		}
		for _, t := range f.Tests {
			for _, sentence := range t.Sentences {
				var score, detail string
				if strings.HasPrefix(intent, "Hass") {
					score, detail = byIntent(intent, strings.TrimSuffix(entry.Name(), filepath.Ext(path)), fixtures, t.Slots, sentence)
				} else {
					score, detail = byState(fixtures, t, sentence, scratch)
				}
				if counts[score]++; score != right {
					fmt.Fprintf(out, "%-9s %s: %q %s\n", score, intent, sentence, detail)
				}
			}
		}
		return nil
	})
	if err == nil && len(counts) == 0 {
		err = fmt.Errorf("%s has no YAML files with tests", dir)
	}
	if err == nil {
		fmt.Fprintf(out, "right=%d wrong=%d unhandled=%d\n", counts[right], counts[wrong], counts[unhandled])
	}
	return err
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // "" names no intent
	return full
}
