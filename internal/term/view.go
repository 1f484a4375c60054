// Package term shows a conversation in a terminal, as plain lines or as JSON, and reads the keyboard.
package term

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"voiceloop/loop"
)

// ANSI styles.
const dim, red, green, cyan = "2", "31", "32", "36"

// View shows events. It may be used concurrently.
type View struct {
	Out  io.Writer
	JSON bool
	// Width returns the terminal's columns. If it is set, a live line is kept under the others.
	Width         func() int
	Colour, Debug bool
	// Discreet leaves out what either side says.
	Discreet bool

	mu             sync.Mutex
	state, partial string
	level          float64
	live           string // as it is on the screen
	timing         *loop.Timing
}

// IsTerminal says whether file is one that can be drawn on.
func IsTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Columns returns the width of standard output.
func Columns() int {
	if columns, _, err := term.GetSize(int(os.Stdout.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// Plain returns text on one line, with nothing in it that a terminal would obey.
func Plain(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "�"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// Show shows one event.
func (v *View) Show(event loop.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch event.(type) {
	case loop.User, loop.Partial, loop.Assistant:
		if v.Discreet {
			return
		}
	}
	if v.JSON {
		v.encode(event)
		return
	}
	switch e := event.(type) {
	case loop.Ready:
		v.line(green, "Listening", "")
	case loop.State:
		v.state = e.State
	case loop.Level:
		v.level = max(e.Level, 0.7*v.level)
	case loop.Partial:
		v.partial = Plain(e.Text)
	case loop.User:
		v.line(cyan, Plain(cmp.Or(e.Speaker, "You"))+": ", Plain(e.Text))
	case loop.Tool:
		v.line(dim, Plain(strings.Join(append([]string{e.Name}, e.Targets[:min(len(e.Targets), 5)]...), " ")+": "+e.Outcome), "")
	case loop.Timing:
		v.timing = &e
	case loop.Assistant:
		v.answer(e)
	case loop.Notice:
		v.line(dim, Plain(e.Message), "")
	case loop.Error:
		v.line(red, "Error: ", Plain(e.Message))
	}
	v.draw()
}

func (v *View) encode(event loop.Event) {
	switch event.(type) {
	case loop.Level, loop.Partial: // for the live line alone
		return
	}
	fields, _ := json.Marshal(event) // events are plain data
	rest := string(fields[1:])
	if rest != "}" {
		rest = "," + rest
	}
	fmt.Fprintf(v.Out, "{\"event\":%q%s\n", event.Kind(), rest)
}

func (v *View) answer(e loop.Assistant) {
	var notes []string
	if t := v.timing; t != nil {
		if notes = append(notes, fmt.Sprintf("%d ms", t.FirstAudio)); v.Debug {
			notes = append(notes, fmt.Sprintf("pause %d, transcript %d, first token %d, synthesis %d", t.Pause, t.Transcript, t.FirstToken, t.FirstSound))
		}
	}
	if v.Debug && e.Underruns > 0 {
		notes = append(notes, fmt.Sprintf("%d underruns", e.Underruns))
	}
	if e.Interrupted {
		notes = append(notes, "interrupted")
	}
	text := Plain(e.Text)
	if notes != nil {
		text += v.styled(dim, " ("+strings.Join(notes, "; ")+")")
	}
	v.timing, v.partial = nil, ""
	if e.Text != "" {
		v.line(green, "Assistant: ", text)
	}
}

func (v *View) styled(style, text string) string {
	if !v.Colour {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (v *View) line(style, label, text string) {
	v.replaceLive("")
	fmt.Fprintln(v.Out, v.styled(style, label)+text)
}

func (v *View) draw() {
	if v.Width == nil || v.state == "" {
		return
	}
	const cells, floorDB = 8, -60
	lit := int(min(cells, max(0, cells*(1-20*math.Log10(v.level+1e-9)/floorDB))))
	head := fmt.Sprintf("%-9s %s%s ", v.state, strings.Repeat("▮", lit), strings.Repeat("·", cells-lit))
	// The line must not wrap, and its end is the newest part.
	room, words := v.Width()-1-runewidth.StringWidth(head), v.partial
	if room < 1 {
		head, words = "", ""
	} else if over := runewidth.StringWidth(words) - room; over > 0 {
		words = runewidth.TruncateLeft(words, over+1, "…")
	}
	v.replaceLive(v.styled(dim, head) + words)
}

func (v *View) replaceLive(text string) {
	if text != v.live {
		v.live = text
		fmt.Fprint(v.Out, "\r\x1b[K"+text)
	}
}

// Close takes the live line away.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.state = ""
	v.replaceLive("")
}
