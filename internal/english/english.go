// Package english is the word lists that several stages share, and the way to make their own.
package english

import "strings"

// Small are the names of 0 to 19, and Tens those of 20 to 90.
var (
	Small = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	Tens  = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
)

// Set returns the words in a list that is separated by spaces.
func Set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
