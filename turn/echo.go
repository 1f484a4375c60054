package turn

import (
	"slices"
	"strings"
	"time"
)

// IsEcho says whether text is a run of the words that were just spoken.
func IsEcho(text, spoken string) bool {
	const recent = 8 // words that can still be in the air
	words := Words(spoken)
	words = words[max(0, len(words)-recent):]
	return strings.Contains(" "+strings.Join(words, " ")+" ", " "+Plain(text)+" ")
}

// IsLateEcho says whether text, which began so long after a reply should have ended, is that reply
// played late. People answer a question in its own words, so the later it began, the more of them it takes.
func IsLateEcho(text, reply string, onset time.Duration) bool {
	const atOnce, soon = 200 * time.Millisecond, 600 * time.Millisecond
	heard, spoken, count := []rune(Plain(text)), []rune(Plain(reply)), len(Words(text))
	slack := len(heard) / 4 // letters that may be misheard
	if count >= 3 && distanceWithin(heard, spoken[:min(len(spoken), len(heard)+2)]) <= slack/2 {
		return true
	}
	if onset <= atOnce && count < 4 {
		spoken = spoken[max(0, len(spoken)-len(heard)-2):] // so few words can only be its tail
	}
	return (onset <= atOnce || onset <= soon && count >= 4 || count >= 8) && distanceWithin(heard, spoken) <= slack
}

// distanceWithin returns the fewest edits that make part into a stretch of whole.
func distanceWithin(part, whole []rune) int {
	row := make([]int, len(whole)+1)
	for i, letter := range part {
		diagonal := row[0]
		row[0] = i + 1
		for j, other := range whole {
			if letter != other {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return slices.Min(row)
}
