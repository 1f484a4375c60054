package soul

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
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
	total := len(facts)
	if total == 0 {
		return ""
	}
	var shown list
	for room := m.Tokens; len(facts) > 0; facts = facts[:len(facts)-1] {
		last := facts[len(facts)-1]
		size := chat.Tokens(chat.Message{Content: last.fact})
		if size > m.Tokens { // it could never fit, and must not keep out the rest
			continue
		} else if room -= size; room < 0 {
			break
		}
		shown = append(shown, last)
	}
	slices.Reverse(shown)
	var text strings.Builder
	text.WriteString(`What the user has told you before, in their own words ("I" is the user):`)
	if len(shown) < total {
		m.warn(fmt.Sprintf("The model has room for only the last %d of the %d facts in %s. Shorten it, or raise --context.", len(shown), total, m.path))
		fmt.Fprintf(&text, "\n(There is no room here for %d older facts.)", total-len(shown))
	}
	under := ""
	for _, line := range shown {
		if line.heading != under && !strings.EqualFold(line.heading, "memory") {
			text.WriteString("\n" + line.heading + ":")
		}
		under = line.heading
		text.WriteString("\n- " + line.fact)
	}
	return text.String()
}
