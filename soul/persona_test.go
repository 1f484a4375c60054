package soul

import (
	"voiceloop/internal/chat"

	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEditsApplyHoweverTheyAreSaved(t *testing.T) {
	path, target := filepath.Join(t.TempDir(), "SOUL.md"), filepath.Join(t.TempDir(), "real.md")
	write := func(path, text string) { check(os.WriteFile(path, []byte(text), 0o600)) }
	rename := func(path, text string) {
		write(path+"~", text)
		check(os.Rename(path+"~", path))
	}
	write(target, "First.")
	check(os.Symlink(target, path))
	p := must(NewPersona(path, nil, func(string) {}))
	watched := make(chan error)
	go func() { watched <- p.Watch(t.Context()) }()
	t.Cleanup(func() { check(<-watched) })
	for i, save := range []func(string){
		func(text string) { write(path, text) },
		func(text string) { rename(target, "\ufeff"+text+"\r\n<!-- not this -->\r\n") },
		func(text string) { write(target, "\xff\xfe"+strings.Join(strings.Split(text, ""), "\x00")+"\x00") },
		func(text string) { rename(path, text) },
		func(text string) { write(path, text) },
	} {
		text := fmt.Sprint("Version ", i)
		save(text)
		select {
		case <-p.Changed():
		case <-time.After(10 * time.Second):
			t.Fatalf("save %d was not noticed", i)
		}
		if got := p.Prompt(false, chat.Who{}); got != text {
			t.Errorf("save %d gave %q", i, got)
		}
	}
	if check(os.Remove(path)); p.Prompt(false, chat.Who{}) != "Version 4" {
		t.Error("the persona went with its file")
	}
}

func TestMemoryInThePrompt(t *testing.T) {
	m := memoryWith(t, "# Memory\n## Food\n- I like tea.\n")
	var notices []string
	m.notify = func(message string) { notices = append(notices, message) }
	soul := filepath.Join(t.TempDir(), "SOUL.md")
	check(os.WriteFile(soul, []byte("Be brief."), 0o600))
	p := must(NewPersona(soul, m, m.notify))
	first := p.Prompt(true, chat.Who{})
	if !strings.HasPrefix(first, "Be brief.") || !strings.HasSuffix(first, "Food:\n- I like tea.") {
		t.Errorf("got %q", first)
	}
	if check(m.Remember("I keep bees.")); p.Prompt(false, chat.Who{}) != first || !strings.Contains(p.Prompt(true, chat.Who{}), "bees") {
		t.Error("a learnt fact must wait until the prompt changes anyway")
	}
	check(os.WriteFile(m.path, []byte("I like jam"), 0o600))
	if check(m.Remember("I keep hens.")); !strings.HasSuffix(p.Prompt(false, chat.Who{}), "\n- I like jam\n- I keep hens.") {
		t.Errorf("after an edit: %q", p.Prompt(false, chat.Who{}))
	}
	check(os.WriteFile(m.path, []byte(strings.Repeat("- I have many facts.\n", 2000)), 0o600))
	if got := p.Prompt(false, chat.Who{}); !strings.Contains(got, "no room") || !strings.Contains(notices[len(notices)-1], "of the 2000 facts") {
		t.Errorf("it was cut with the notices %q", notices)
	}
}
