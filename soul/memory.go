package soul

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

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

// readText returns "" for a file that is missing.
func readText(path string) (string, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return text, err
}

func readList(path string) (list, error) {
	text, err := readText(path)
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
	judged := map[string]bool{} // the backups hold much the same lines
	forgotten := m.changes(func(old line) bool {
		if _, known := judged[old.fact]; !known {
			judged[old.fact] = gists[gist(old.fact)]
		}
		return judged[old.fact]
	})
	return m.locked(func() error {
		for _, name := range []string{filepath.Join(m.history, "backup-"), m.replacedPath(), m.path} {
			if err := textfile.Sweep(name); err != nil {
				return err
			}
		}
		// The file itself is last, so that after a failure the fact is still there to be forgotten.
		for _, path := range slices.Concat(m.backups(), []string{m.replacedPath(), m.path}) {
			if err := m.rewrite(path, func(l list) list { return l.without(forgotten) }, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
