package soul

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

const keptBackups = 20

// Memory is MEMORY.md, with its backups and the facts that have been replaced. It may be used
// concurrently, and by several processes.
type Memory struct {
	*files
	who chat.Who
}

// files is what every speaker's use of a memory shares.
type files struct {
	path, history string
	notify        func(string)
	// write is textfile.Write. Tests make it fail.
	write func(path, text string) error
	// Tokens is the most of a prompt that the memory may take.
	Tokens int
	// Learnt is told of each new fact. At first it is notify.
	Learnt func(string)

	mu sync.Mutex
	// seen is the file as last read for the prompt, with the changes that learning has made since.
	seen, problem string
	shown         list
	everShown     bool
}

// OpenMemory uses the file at path, and a folder beside it. notify is told of each change.
func OpenMemory(path string, notify func(string)) *Memory {
	return &Memory{files: &files{path: path, history: filepath.Join(filepath.Dir(path), "memory-history"), notify: notify, Learnt: notify, write: textfile.Write}}
}

func (m *Memory) replacedPath() string { return filepath.Join(m.history, "replaced.md") }

func readList(path string) (list, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return parseList(text), err
}

// readFacts returns those in a file that the speaker may forget.
func (m *Memory) readFacts(path string) (facts []string, err error) {
	l, err := readList(path)
	for _, line := range l.only(m.changes(m.hears)) {
		facts = append(facts, line.fact)
	}
	return facts, err
}

// Facts returns what is remembered.
func (m *Memory) Facts() ([]string, error) { return m.readFacts(m.path) }

// Replaced returns the facts that newer ones took the place of, oldest first.
func (m *Memory) Replaced() ([]string, error) { return m.readFacts(m.replacedPath()) }

// All returns both Facts and Replaced.
func (m *Memory) All() (facts, replaced []string, err error) {
	facts, err = m.Facts()
	replaced, replacedErr := m.Replaced()
	return facts, replaced, errors.Join(err, replacedErr)
}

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

// locked runs work while no other voiceloop can change the files.
func (m *Memory) locked(work func() error) error {
	return textfile.Locked(filepath.Join(m.history, "lock"), work)
}

// update applies change to the file as it stands. A fact that change takes out is first put among
// the replaced, and the file is backed up, so that a kill at any point loses nothing.
func (m *Memory) update(change func(list) list) error {
	return m.locked(func() error {
		return m.rewrite(m.path, change, func(before, after list) error {
			remaining := map[string]bool{}
			for _, line := range after {
				remaining[line.speaker+"\n"+line.fact] = true
			}
			if err := m.rewrite(m.replacedPath(), func(replaced list) list {
				for _, line := range before.facts() {
					if !remaining[line.speaker+"\n"+line.fact] {
						replaced = replaced.with(line.fact, m.As(chat.Who{Name: line.speaker}).heading())
					}
				}
				return replaced
			}, nil); err != nil {
				return err
			}
			return m.backUp(before)
		})
	})
}

// rewrite changes a file, after calling first if that is set. Editors take no lock, so it starts
// again if the file is saved meanwhile.
func (m *Memory) rewrite(path string, change func(list) list, first func(before, after list) error) error {
	for {
		before, err := readList(path)
		if err != nil {
			return err
		}
		after := change(before)
		if after.String() == before.String() {
			return nil
		}
		if first != nil {
			if err := first(before, after); err != nil {
				return err
			}
		}
		if now, err := readList(path); err == nil && now.String() != before.String() {
			continue
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if err = m.write(path, after.String()); err == nil && path == m.path && m.seen == before.String() {
			m.seen = after.String()
		}
		return err
	}
}

func (m *Memory) backups() []string {
	entries, _ := os.ReadDir(m.history) // it exists: the lock is in it
	var paths []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "backup-") {
			paths = append(paths, filepath.Join(m.history, entry.Name()))
		}
	}
	return paths
}

func (m *Memory) backUp(l list) error {
	old := m.backups()
	if err := m.write(filepath.Join(m.history, time.Now().UTC().Format("backup-20060102-150405.000000000.md")), l.String()); err != nil {
		return err
	}
	for _, path := range old[:max(0, len(old)+1-keptBackups)] {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// Remember adds a fact, in place of any that it supersedes.
func (m *Memory) Remember(fact string) error {
	return m.add(fact, func(older string) bool { return supersedes(fact, older) })
}

func (m *Memory) add(fact string, replaces func(older string) bool) error {
	var news string
	own := m.changes(m.own)
	err := m.update(func(l list) list {
		if news = ""; l.only(m.own).has(fact) {
			return l
		}
		news = "Remembered: " + fact
		return l.without(func(older line) bool {
			replaced := own(older) && replaces(older.fact)
			if replaced {
				news += fmt.Sprintf(" (in place of %q)", older.fact)
			}
			return replaced
		}).with(fact, m.heading())
	})
	if err == nil && news != "" {
		m.Learnt(news)
	}
	return err
}

// Restore brings back a replaced fact, in place of any that superseded it.
func (m *Memory) Restore(fact string) error {
	replaced, err := readList(m.replacedPath())
	if err != nil {
		return err
	} else if at := slices.IndexFunc(replaced, func(old line) bool { return old.fact == fact }); at >= 0 {
		m = m.As(chat.Who{Name: replaced[at].speaker})
	}
	if err := m.add(fact, func(newer string) bool { return supersedes(fact, newer) || denies(newer, fact) }); err != nil {
		return err
	}
	return m.locked(func() error {
		return m.rewrite(m.replacedPath(), func(l list) list { return l.without(func(old line) bool { return old.fact == fact && m.own(old) }) }, nil)
	})
}

// Forget takes facts out of the file, its backups and the replaced facts.
func (m *Memory) Forget(facts ...string) error {
	gists := map[string]bool{}
	for _, fact := range facts {
		gists[gist(fact)] = true
	}
	return m.locked(func() error {
		// A write that was killed leaves a hidden copy.
		for _, pattern := range []string{filepath.Join(m.history, ".*.md[0-9]*"), filepath.Join(filepath.Dir(m.path), "."+filepath.Base(m.path)+"[0-9]*")} {
			leftovers, _ := filepath.Glob(pattern) // a folder whose name is a bad pattern has no matches
			for _, path := range leftovers {
				if err := os.Remove(path); err != nil {
					return err
				}
			}
		}
		// The file itself is last, so that after a failure the fact is still there to be forgotten.
		for _, path := range slices.Concat(m.backups(), []string{m.replacedPath(), m.path}) {
			if err := m.rewrite(path, func(l list) list { return l.without(m.changes(func(old line) bool { return gists[gist(old.fact)] })) }, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
