package soul

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

// prompt returns the memory's part of the system prompt, and whether an edit has changed it.
func (m *Memory) prompt(fresh bool) (text string, edited bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, err := textfile.Read(m.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.warn("Keeping the earlier memory: " + err.Error())
		return m.render(m.shown.only(m.hears)), false
	}
	if edited = m.everShown && now != m.seen; edited {
		m.notify("Reloaded " + m.path)
	}
	if edited || !m.everShown {
		tellFlaw(m.notify, m.path, now)
	}
	if edited || fresh || !m.everShown {
		m.seen, m.shown, m.everShown = now, parseList(now).facts(), true
	}
	return m.render(m.shown.only(m.hears)), edited
}

func (m *Memory) warn(problem string) {
	if m.problem != problem {
		m.problem = problem
		m.notify(problem)
	}
}

// render gives the newest facts that there is room for.
func (m *Memory) render(facts list) string {
	if len(facts) == 0 {
		return ""
	}
	first := len(facts)
	for room := m.Tokens; first > 0; first-- {
		if room -= chat.Tokens(chat.Message{Content: facts[first-1].fact}); room < 0 {
			break
		}
	}
	var text strings.Builder
	text.WriteString(`What the user has told you before, in their own words ("I" is the user):`)
	if first > 0 {
		m.warn(fmt.Sprintf("The model has room for only the last %d of the %d facts in %s. Shorten it, or raise --context.", len(facts)-first, len(facts), m.path))
		fmt.Fprintf(&text, "\n(There is no room here for %d older facts.)", first)
	}
	under := ""
	for _, line := range facts[first:] {
		if line.heading != under && !strings.EqualFold(line.heading, "memory") {
			text.WriteString("\n" + line.heading + ":")
		}
		under = line.heading
		text.WriteString("\n- " + line.fact)
	}
	return text.String()
}
