package speaker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"voiceloop/internal/chat"
	"voiceloop/internal/suggest"
	"voiceloop/internal/textfile"
)

// The file has this version, and up to mostPeople.
const version, mostPeople = 1, 32

// Person is one who has enrolled.
type Person struct {
	Name string `json:"name"`
	// Cap is the highest level that they can reach.
	Cap   chat.Level `json:"cap"`
	Print Print      `json:"print"`
}

// Roster is the people in a household.
type Roster []Person

// Limited says whether levels are on, which they are once somebody is an owner.
func (r Roster) Limited() bool {
	return slices.ContainsFunc(r, func(p Person) bool { return p.Cap == chat.Owner })
}

// Find returns the place of the person with that name, in any case.
func (r Roster) Find(name string) (int, error) {
	var names []string
	for i, p := range r {
		if names = append(names, p.Name); strings.EqualFold(p.Name, name) {
			return i, nil
		}
	}
	return -1, fmt.Errorf("nobody called %q is enrolled%s", name, suggest.Hint(name, names))
}

var namePattern = regexp.MustCompile(`^\pL[\pL\pM\pN'’.-]*(?: [\pL\pM\pN'’.-]+){0,3}$|^\pN+$`)

// CheckName says why a name will not do. It goes into prompts and MEMORY.md.
func CheckName(name string) error {
	if len(name) > 40 || !namePattern.MatchString(strings.ReplaceAll(name, "_", "-")) {
		return fmt.Errorf("%q will not do as a name: it may have up to 40 letters and digits, in up to four words", name)
	}
	return nil
}

// File is the path of the voiceprints.
type File string

type contents struct {
	Version int    `json:"version"`
	Encoder string `json:"encoder"`
	People  Roster `json:"people"`
}

// Read returns the roster, which is empty if there is no file.
func (f File) Read() (Roster, error) {
	text, err := textfile.Read(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var c contents
	switch err := json.Unmarshal([]byte(text), &c); {
	case err != nil || c.Version != version || slices.ContainsFunc(c.People, func(p Person) bool { return len(p.Print) != width && c.Encoder == encoderName }):
		return nil, fmt.Errorf("%s is damaged, or from a newer voiceloop; restore it, or move it away and enrol everyone again", f)
	case c.Encoder != encoderName:
		return nil, fmt.Errorf("%s was made by the encoder %q, and this is %q; move it away and enrol everyone again", f, c.Encoder, encoderName)
	}
	return c.People, nil
}

// Update replaces the roster with what change makes of it, unless that fails.
func (f File) Update(change func(Roster) (Roster, error)) error {
	return textfile.Update(string(f), func() (string, error) {
		roster, err := f.Read()
		if err == nil {
			roster, err = change(roster)
		}
		if err != nil {
			return "", err
		} else if len(roster) > mostPeople {
			return "", fmt.Errorf("a household may have %d people", mostPeople)
		}
		data, err := json.Marshal(contents{version, encoderName, roster})
		return string(data) + "\n", err
	})
}
