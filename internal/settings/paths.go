package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// GatewayDir holds the copies of an OpenClaw gateway's persona files.
func (s *Settings) GatewayDir() string { return filepath.Join(s.Home, "openclaw") }

// SoulPath is SOUL.md in --dir, or else the gateway's, or else in the current folder if it has one, or else in the configuration folder.
func (s *Settings) SoulPath() string {
	if s.Dir == "" && s.GatewayURL != "" {
		return absolute(filepath.Join(s.GatewayDir(), "SOUL.md"))
	}
	if _, err := os.Stat("SOUL.md"); err == nil && s.Dir == "" {
		return absolute("SOUL.md")
	}
	return absolute(inAnyCase(cmp.Or(s.Dir, s.Home), "SOUL.md"))
}

// MemoryPath is MEMORY.md in --dir, or else in the configuration folder.
func (s *Settings) MemoryPath() string {
	return absolute(inAnyCase(cmp.Or(s.Dir, s.Home), "MEMORY.md"))
}

func absolute(path string) string {
	full, _ := filepath.Abs(path) // "" if the current folder has gone
	return cmp.Or(full, path)
}

// inAnyCase returns the path of the named file in dir. As on a Mac, the case of its name does not matter.
func inAnyCase(dir, name string) string {
	entries, _ := os.ReadDir(dir) // it may not be there yet
	found := name
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(dir, name)
		} else if strings.EqualFold(entry.Name(), name) {
			found = entry.Name()
		}
	}
	return filepath.Join(dir, found)
}
