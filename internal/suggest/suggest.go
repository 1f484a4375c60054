// Package suggest helps with misspelt names.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint returns "; did you mean X?" for the choice nearest to name, or "" if none is near.
func Hint(name string, choices []string) string {
	name = strings.ToLower(name)
	hint, nearest := "", len(name)/3+2
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(choice))
		if len(name) > 2 && strings.Contains(strings.ToLower(choice), name) {
			distance = min(distance, 1)
		}
		if distance < nearest {
			hint, nearest = fmt.Sprintf("; did you mean %q?", choice), distance
		}
	}
	return hint
}
