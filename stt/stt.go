// Package stt turns speech into text with whisper.cpp, encoding only as much time as was spoken.
package stt

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	whisper "github.com/ggerganov/whisper.cpp/bindings/go"

	"voiceloop/audio"
	"voiceloop/internal/cores"
)

const (
	positionSamples = audio.MicRate / 50
	fullWindow      = 1500
	// margin is the silence, in positions, encoded after a clip. With less, Whisper misses the end more often.
	margin = 80
	// A clip shorter than oneWord, 1.2 s, loops and is misheard much more in a window under wordWindow.
	oneWord, wordWindow = 60, 320
	// silence is the level, -80 dBFS, under which Whisper makes up a word.
	silence = 1e-4
	// MaxSamples, 30 s, is the longest clip.
	MaxSamples = fullWindow * positionSamples
)

// Model is a loaded Whisper. It may be used concurrently.
type Model struct {
	// Full makes it encode 30 s for every clip, as Whisper was trained.
	Full bool

	network *network
	budget  *cores.Budget
	start   []whisper.Token // the tokens that ask for a transcript in the language
}

// Open loads a ggml file, to hear the language with that ISO 639-1 code.
func Open(path, language string, budget *cores.Budget) (*Model, error) {
	n, err := loadNetwork(path, budget.Threads)
	if err != nil {
		return nil, err
	}
	m := &Model{Full: HasGPU(), network: n, budget: budget, start: []whisper.Token{n.Whisper_token_sot()}}
	switch id := n.Whisper_lang_id(language); {
	case id < 0:
		return nil, fmt.Errorf("whisper knows no language %q; give a code such as en, de or fr", language)
	case n.Whisper_is_multilingual() != 0:
		m.start = append(m.start, n.Whisper_token_lang(id), n.Whisper_token_transcribe())
	case id != 0:
		return nil, fmt.Errorf("%s hears only English, not %q", path, language)
	}
	m.start = append(m.start, n.Whisper_token_not())
	return m, nil
}

// Transcribe returns the words in a clip of up to MaxSamples, or "" if it has none.
func (m *Model) Transcribe(ctx context.Context, samples []float32) (string, error) {
	return m.Expecting(ctx, samples, "")
}

// Expecting is Transcribe, leaning towards the names in a short list. That is slower, and may hear a name that was not said.
func (m *Model) Expecting(ctx context.Context, samples []float32, names string) (string, error) {
	if len(samples) > MaxSamples {
		return "", fmt.Errorf("whisper hears 30 s at a time, not %v", audio.Duration(len(samples), audio.MicRate))
	}
	if audio.Level(samples) < silence {
		return "", nil
	}
	var result reading
	err := m.budget.Do(ctx, 0, func() (err error) {
		defer m.network.watch(ctx)()
		before, err := m.prompt(names)
		if err != nil {
			return err
		}
		for _, window := range m.windows(len(samples) / positionSamples) {
			if result, err = m.read(ctx, samples, window, before); err != nil || !result.doubtful {
				break
			}
		}
		return err
	})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return "", err
	}
	var text strings.Builder
	for _, token := range result.tokens {
		text.WriteString(m.network.Whisper_token_to_str(token))
	}
	return clean(text.String()), nil
}

func (m *Model) prompt(names string) ([]whisper.Token, error) {
	const most = 120
	if names == "" {
		return nil, nil
	}
	tokens := make([]whisper.Token, len(names)+2)
	n, err := m.network.Whisper_tokenize(" "+names, tokens[1:])
	tokens[0] = m.network.Whisper_token_prev()
	return tokens[:1+min(most, max(0, n))], err
}

// windows lists the sizes to try for a clip of so many positions, until one is not in doubt.
func (m *Model) windows(clip int) []int {
	fitted := (clip + margin + 15) / 16 * 16 // ggml's fast matrix products need a multiple of 16
	if clip < oneWord {
		fitted = wordWindow
	}
	if m.Full {
		fitted = fullWindow
	}
	return slices.Compact([]int{min(fitted, fullWindow), min(fitted+wordWindow, fullWindow), fullWindow})
}

// captions are how subtitles, on which Whisper was trained, describe sounds.
var captions = regexp.MustCompile(`\[[^\]]*\]?|\([^)]*\)?|\*[^*]*\*|[♪♫][^♪♫]*[♪♫]?|^\s*(?:-\s|>>)`)

func clean(text string) string {
	text = strings.Join(strings.Fields(captions.ReplaceAllString(strings.ToValidUTF8(text, ""), " ")), " ")
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return text
}
