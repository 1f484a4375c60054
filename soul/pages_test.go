package soul

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"voiceloop/internal/chat"
)

func folder(t *testing.T, files map[string]string) (*Memory, *Persona) {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m := OpenMemory(filepath.Join(dir, "MEMORY.md"), func(string) {})
	m.Tokens = 1000
	p, err := NewPersona(filepath.Join(dir, "SOUL.md"), m, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return m, p
}

var (
	owner = chat.Who{Name: "Ana", Limited: true, Level: chat.Owner, Head: true}
	child = chat.Who{Name: "Ben", Limited: true, Level: chat.Family}
)

func TestOnePersonsFactsNeverReplaceAnothers(t *testing.T) {
	m, p := folder(t, map[string]string{"SOUL.md": "Soul.", "MEMORY.md": "# Memory\r\n- I live in Leeds.\r\n\r\n## said by ben\r\n- I live in a den.\r\n### Pets\r\n- I have a newt.\r\n"})
	for _, err := range []error{m.As(child).Remember("I live in a tent."), m.Remember("I like tea."), m.As(child).Forget("I live in Leeds."), m.Restore("I live in a den.")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(m.path)
	if string(text) != "# Memory\r\n- I live in Leeds.\r\n- I like tea.\r\n\r\n## said by ben\r\n- I live in a den.\r\n### Pets\r\n- I have a newt.\r\n" {
		t.Errorf("%q", text)
	}
	for who, want := range map[chat.Who][]string{{}: {"Leeds", "newt"}, owner: {"Leeds"}, child: {"newt"}, {Limited: true, Level: chat.Family}: nil, {Limited: true, Name: "Ben"}: nil} {
		for _, word := range []string{"Leeds", "newt"} {
			if prompt := p.Prompt(true, who); strings.Contains(prompt, word) != slices.Contains(want, word) {
				t.Errorf("%+v gets %q", who, prompt)
			}
		}
	}
}

func TestAnOpenClawWorkspaceIsReadAndNotDamaged(t *testing.T) {
	const theirs = "# MEMORY.md\n\nSome prose, which\nruns on.\n\n```sh\n# a comment\nmake\n```\n- I live in Leeds.\n"
	m, p := folder(t, map[string]string{"SOUL.md": "Soul.", "IDENTITY.md": "\ufeffName: Pinch", "USER.md": "Keeps bees.", "MEMORY.md": theirs})
	_ = m.Remember("I live in York.")
	if text, _ := os.ReadFile(m.path); string(text) != theirs+"\n## Learnt by voice\n- I live in York.\n" {
		t.Errorf("%q", text)
	}
	_ = m.Command("Forget everything.", chat.Who{}).Next("yes").Do()
	if text, _ := os.ReadFile(m.path); !strings.HasPrefix(string(text), theirs) || strings.Contains(string(text), "York") {
		t.Errorf("%q", text)
	}
	_ = os.WriteFile(p.paths[1], []byte("Name: Nipper"), 0o600)
	if got := p.Prompt(true, owner); !strings.HasPrefix(got, "Soul.\n\nName: Nipper\n\nKeeps bees.") || !strings.Contains(got, "Leeds") || p.Prompt(true, child) != "Soul.\n\nName: Nipper" {
		t.Error(got)
	}
}
