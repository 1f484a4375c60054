package soul

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
)

const keptBackups = 20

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
		old, err := readText(path)
		if err != nil {
			return err
		}
		before := parseList(old)
		after := change(before)
		text := after.String()
		if text == old {
			return nil
		}
		if first != nil {
			if err := first(before, after); err != nil {
				return err
			}
		}
		if now, err := readText(path); err == nil && now != old {
			continue
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if err = m.write(path, text); err == nil && path == m.path && m.seen == old {
			m.seen = text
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
	const layout = "backup-20060102-150405.000000000.md"
	old, now := m.backups(), time.Now().UTC()
	if len(old) > 0 { // their names keep their order even if the clock is set back
		if last, _ := time.Parse(layout, filepath.Base(old[len(old)-1])); !now.After(last) {
			now = last.Add(time.Nanosecond)
		}
	}
	if err := m.write(filepath.Join(m.history, now.Format(layout)), l.String()); err != nil {
		return err
	}
	for _, path := range old[:max(0, len(old)+1-keptBackups)] {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}
