// Package settings holds the user's choices. A flag beats VOICELOOP_* in the environment, which
// beats the settings file.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"voiceloop/internal/suggest"

	"github.com/spf13/pflag"
)

// AutoRecord is the value of a bare --record.
const AutoRecord = "auto"

// Settings are described by their flags.
type Settings struct {
	Model, Voice, Language, STTModel string
	Speed, Temperature               float64
	MaxTokens, Context, Threads      int
	SilenceMS                        int
	ModelTimeout                     time.Duration
	Mic, Speaker, Dir, Config        string
	Record, Wake                     string
	Memory, Chime, ExactVoice        bool
	NoTTS, NoAEC, NoSmartTurn        bool
	NoGreeting, NoTranscripts        bool
	JSON, Debug                      bool
	// These say what one run does, so only flags set them.
	Input, Output string
	Text          bool

	Network
	Control

	// Home is the user's configuration folder.
	Home  string
	flags *pflag.FlagSet
}

// New returns the defaults, and adds their flags to all.
func New(all *pflag.FlagSet) *Settings {
	f := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	s := &Settings{flags: f}
	f.StringVar(&s.Model, "model", "", "the Ollama `model` (default Gemma 4, sized to this machine)")
	f.StringVar(&s.Voice, "voice", "af_heart", "the Kokoro `voice`; see voiceloop voices")
	f.Float64Var(&s.Speed, "speed", 1, "the `pace` of speech, from 0.5 to 2")
	f.BoolVar(&s.ExactVoice, "exact-voice", false, "make each phrase whole before playing it, exactly as stock Kokoro does")
	f.StringVar(&s.Language, "language", "", "the `code` of the language you speak (default the voice's)")
	f.StringVar(&s.STTModel, "stt-model", "base", "Whisper's size, a hub `name` or a ggml file")
	f.BoolVar(&s.Memory, "memory", false, "read MEMORY.md, and learn from what you say")
	f.BoolVar(&s.Chime, "chime", false, "chime at the end of your turn, and tick while working")
	f.StringVar(&s.Wake, "wake", "", "ignore speech that does not start with this `phrase`")
	f.BoolVar(&s.NoTTS, "no-tts", false, "print replies without speaking them")
	f.BoolVar(&s.NoAEC, "no-aec", false, "cancel no echo, and ignore the microphone during a reply")
	f.BoolVar(&s.NoSmartTurn, "no-smart-turn", false, "end turns by silence alone")
	f.BoolVar(&s.NoGreeting, "no-greeting", false, "start without a greeting")
	f.BoolVar(&s.NoTranscripts, "no-transcripts", false, "print nothing of what is said, as befits a log")
	f.IntVar(&s.SilenceMS, "silence-ms", 0, "the shortest pause that ends a turn (default 200, or 700 with --no-smart-turn)")
	f.StringVar(&s.Record, "record", "", "record both sides to a WAV `file`; give it as --record=FILE")
	f.Lookup("record").NoOptDefVal = AutoRecord
	f.IntVar(&s.MaxTokens, "max-tokens", 400, "the longest reply")
	f.Float64Var(&s.Temperature, "temperature", 0.7, "the model's `randomness`, from 0 to 2")
	f.IntVar(&s.Context, "context", 8192, "the model's context, in tokens")
	f.DurationVar(&s.ModelTimeout, "model-timeout", 30*time.Second, "how long the model may go without a word")
	f.IntVar(&s.Threads, "threads", min(4, runtime.NumCPU()), "threads for hearing and speaking")
	f.StringVar(&s.Mic, "mic", "", "part of the microphone's `name`; see voiceloop devices")
	f.StringVar(&s.Speaker, "speaker", "", "part of the speaker's `name`")
	f.StringVar(&s.Dir, "dir", "", "the `folder` of SOUL.md and MEMORY.md")
	f.BoolVar(&s.JSON, "json", false, "print one JSON object a line")
	f.BoolVar(&s.Debug, "debug", false, "show each turn's stages, and the native libraries' logs")
	s.controlFlags(f)
	all.AddFlagSet(f)
	f.AddFlagSet(s.networkFlags())
	all.StringVar(&s.Config, "config", "", "the settings `file` (default settings.toml in the configuration folder)")
	all.StringVar(&s.Input, "input", "", "use a WAV `file` as the microphone")
	all.StringVarP(&s.Output, "output", "o", "", "use a WAV `file` as the speaker")
	all.BoolVar(&s.Text, "text", false, "take each line of standard input as a turn")
	return s
}

// Resolve fills in what no flag set, and checks the result.
func (s *Settings) Resolve() error {
	base, err := os.UserConfigDir()
	if err != nil {
		return err
	}
	s.Home = filepath.Join(base, "voiceloop")
	named := cmp.Or(s.Config, os.Getenv("VOICELOOP_CONFIG"))
	s.Config = cmp.Or(named, inAnyCase(s.Home, "settings.toml"))
	values, err := s.readFile()
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	var problems []error
	s.flags.VisitAll(func(f *pflag.Flag) {
		source := prefix + variable(f)
		value := os.Getenv(source)
		if value == "" {
			source, value = f.Name+" in "+s.Config, values[f.Name]
		}
		if !f.Changed && value != "" && f.Value.Set(value) != nil {
			problems = append(problems, fmt.Errorf("%s cannot be %q: it takes %s", source, value, kinds[f.Value.Type()]))
		}
	})
	if len(problems) > 0 {
		return errors.Join(problems...)
	}
	return errors.Join(s.check(), s.checkNetwork(), s.checkControl())
}

var kinds = map[string]string{"bool": "true or false", "int": "a whole number", "float64": "a number", "duration": `a time such as "45s"`,
	"stringSlice": "a list", "level": "guest, family, trusted or owner"}

func (s *Settings) check() error {
	if s.SilenceMS == 0 {
		if s.SilenceMS = 200; s.NoSmartTurn {
			s.SilenceMS = 700
		}
	}
	s.Voice, s.Language = strings.ToLower(strings.TrimSpace(s.Voice)), strings.ToLower(strings.TrimSpace(s.Language))
	s.Language, _, _ = strings.Cut(strings.ReplaceAll(s.Language, "_", "-"), "-")
	switch s.Record {
	case "true":
		s.Record = AutoRecord
	case "false":
		s.Record = ""
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, path := range []*string{&s.Dir, &s.Record, &s.STTModel} {
			if rest, ok := strings.CutPrefix(*path, "~/"); ok {
				*path = filepath.Join(home, rest)
			}
		}
	}
	if s.Text && s.Input != "" {
		return errors.New("choose one of --text and --input")
	}
	if s.Text && s.flags.Changed("record") && s.Record != "" {
		return errors.New("--record needs a microphone; with --text, save the replies with -o FILE.wav")
	}
	return errors.Join(within("speed", s.Speed, 0.5, 2), within("temperature", s.Temperature, 0, 2), within("silence-ms", s.SilenceMS, 50, 10000),
		within("context", s.Context, 1024, 1<<20), within("max-tokens", s.MaxTokens, 1, s.Context/2), within("threads", s.Threads, 1, 64),
		within("model-timeout", s.ModelTimeout, 100*time.Millisecond, time.Hour))
}

func within[T cmp.Ordered](name string, value, lowest, highest T) error {
	if value >= lowest && value <= highest {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from %v to %v", name, value, lowest, highest)
}

// Misspelt returns a hint for each VOICELOOP_* variable that is no setting, and is like one.
func (s *Settings) Misspelt() (hints []string) {
	known := []string{"CONFIG", "MODELS", "PIN", "WS_TOKEN", "VOICE_PE_KEY"}
	s.flags.VisitAll(func(f *pflag.Flag) { known = append(known, variable(f)) })
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if rest, ours := strings.CutPrefix(name, prefix); ours && !slices.Contains(known, rest) {
			if hint := suggest.Hint(rest, known); hint != "" {
				hints = append(hints, name+" is not a setting"+strings.Replace(hint, `"`, `"`+prefix, 1))
			}
		}
	}
	return hints
}

const prefix = "VOICELOOP_"

func variable(f *pflag.Flag) string { return strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_")) }
