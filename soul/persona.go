// Package soul keeps SOUL.md, who the assistant is, and MEMORY.md, what it knows of its owner.
// Both may be edited at any time.
package soul

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"voiceloop/internal/chat"
	"voiceloop/internal/textfile"
	"voiceloop/internal/wait"
)

// settle is how long an editor gets to finish saving.
const settle = 40 * time.Millisecond

var comments = regexp.MustCompile(`(?s)<!--.*?-->`)

// An OpenClaw workspace has these beside SOUL.md. The second is about its owner.
var others = []string{"IDENTITY.md", "USER.md"}

// Persona makes the system prompt. It may be used concurrently.
type Persona struct {
	paths   []string
	memory  *Memory // may be nil
	notify  func(string)
	changed chan struct{}

	mu      sync.Mutex
	texts   [3]string // of SOUL.md and the others
	problem string
}

// NewPersona reads SOUL.md. memory may be nil. notify is told of reloads.
func NewPersona(path string, memory *Memory, notify func(string)) (*Persona, error) {
	p := &Persona{paths: []string{path}, memory: memory, notify: notify, changed: make(chan struct{}, 1)}
	for _, name := range others {
		p.paths = append(p.paths, filepath.Join(filepath.Dir(path), name))
	}
	for i, path := range p.paths {
		var err error
		if p.texts[i], err = readSoul(path); err != nil && (i == 0 || !errors.Is(err, fs.ErrNotExist)) {
			return nil, err
		}
		tellFlaw(notify, path, p.texts[i])
	}
	return p, nil
}

func tellFlaw(notify func(string), path, text string) {
	if flaw := textfile.Flaw(path, text); flaw != "" {
		notify(flaw)
	}
}

func readSoul(path string) (string, error) {
	text, err := textfile.Read(path)
	return strings.TrimSpace(comments.ReplaceAllString(textfile.Newlines(text), "")), err
}

// Prompt returns the prompt as the files now stand, with what who may hear. Unless fresh is set, it leaves out what memory
// has learnt by itself since the last call that did include that.
func (p *Persona) Prompt(fresh bool, who chat.Who) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, path := range p.paths {
		switch text, err := readSoul(path); {
		case errors.Is(err, fs.ErrNotExist) && i == 0: // some editors move it away while they save
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			if p.problem != err.Error() {
				p.problem = err.Error()
				p.notify("Keeping the earlier persona: " + p.problem)
			}
		case text != p.texts[i]:
			p.texts[i], p.problem = text, ""
			p.notify("Reloaded " + path)
			tellFlaw(p.notify, path, text)
			wait.Poke(p.changed)
		}
	}
	parts := slices.Clone(p.texts[:])
	if who.Limited && (!who.Head || !who.Remembered()) {
		parts = parts[:2]
	}
	if p.memory != nil {
		known, edited := p.memory.As(who).prompt(fresh)
		if parts = append(parts, known); edited {
			wait.Poke(p.changed)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(text string) bool { return text == "" }), "\n\n")
}

// Changed signals an edit.
func (p *Persona) Changed() <-chan struct{} { return p.changed }

// Watch notices edits as they are saved, until ctx ends. Without it they are noticed at the next Prompt.
func (p *Persona) Watch(ctx context.Context) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	paths := slices.Clone(p.paths)
	if p.memory != nil {
		paths = append(paths, p.memory.path)
	}
	names := map[string]bool{}
	for saved := time.After(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case event := <-watcher.Events:
			if names[filepath.Base(event.Name)] {
				saved = time.After(settle)
			}
		case <-watcher.Errors: // events were lost
			saved = time.After(settle)
		case <-saved:
			// A save by rename replaces the file, so its folder is watched, and that of what it links to.
			for _, path := range paths {
				target, _ := filepath.EvalSymlinks(path) // "" while it is missing
				for _, path := range []string{path, target} {
					if path != "" && watcher.Add(filepath.Dir(path)) == nil {
						names[filepath.Base(path)] = true
					}
				}
			}
			p.Prompt(false, chat.Who{})
		}
	}
}
