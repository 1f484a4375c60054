// Package soul keeps SOUL.md, who the assistant is, and MEMORY.md, what it knows of its owner.
// Both may be edited at any time.
package soul

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"voiceloop/internal/textfile"
)

// settle is how long an editor gets to finish saving.
const settle = 40 * time.Millisecond

var comments = regexp.MustCompile(`(?s)<!--.*?-->`)

// Persona makes the system prompt. It may be used concurrently.
type Persona struct {
	path    string
	memory  *Memory // may be nil
	notify  func(string)
	changed chan struct{}

	mu            sync.Mutex
	text, problem string
}

// NewPersona reads SOUL.md. memory may be nil. notify is told of reloads.
func NewPersona(path string, memory *Memory, notify func(string)) (*Persona, error) {
	text, err := readSoul(path)
	return &Persona{path: path, memory: memory, notify: notify, changed: make(chan struct{}, 1), text: text}, err
}

func readSoul(path string) (string, error) {
	text, err := textfile.Read(path)
	return strings.TrimSpace(comments.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "")), err
}

// Prompt returns the prompt as the files now stand. Unless fresh is set, it leaves out what memory
// has learnt by itself since the last call that did include that.
func (p *Persona) Prompt(fresh bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch text, err := readSoul(p.path); {
	case errors.Is(err, fs.ErrNotExist): // some editors move it away while they save
	case err != nil:
		if p.problem != err.Error() {
			p.problem = err.Error()
			p.notify("Keeping the earlier persona: " + p.problem)
		}
	case text != p.text:
		p.text, p.problem = text, ""
		p.notify("Reloaded " + p.path)
		p.signal()
	}
	if p.memory == nil {
		return p.text
	}
	known, edited := p.memory.prompt(fresh)
	if edited {
		p.signal()
	}
	return strings.TrimSpace(p.text + "\n\n" + known)
}

func (p *Persona) signal() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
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
	paths := []string{p.path}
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
			p.Prompt(false)
		}
	}
}
