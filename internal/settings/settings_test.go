package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func resolve(t *testing.T, file string, args ...string) (*Settings, error) {
	path := filepath.Join(t.TempDir(), "settings.toml")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s := New(flags)
	if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := flags.Parse(append(args, "--config", path)); err != nil {
		t.Fatal(err)
	}
	return s, s.Resolve()
}

func TestAFlagBeatsTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Setenv("VOICELOOP_MODEL", "environment")
	t.Setenv("VOICELOOP_MAX_TOKENS", "77")
	s, err := resolve(t, "\ufeff# Mine\r\n\r\nmodel = 'file'\r\nmax-tokens = 5\r\nNo_Smart_Turn = true\r\nspeed = 1.25\r\nvoice = 'BF_Emma'", "--model", "flag")
	if err != nil || s.Model != "flag" || s.MaxTokens != 77 || s.SilenceMS != 700 || s.Speed != 1.25 || s.Voice != "bf_emma" {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestBadSettingsNameTheCause(t *testing.T) {
	for file, cause := range map[string]string{
		"voise = 'x'": `did you mean "voice"`, "\nvoice = bf_emma": "line 2", "speed = 'fast'": "a number", "speed = 9": "from 0.5 to 2", "speed = nan": "from 0.5 to 2",
		"[voiceloop]\nchime = true": "top of the file", "no-aec = true\nno_aec = false": "twice", strings.Repeat("#", 2<<20): "larger than 1 MiB",
	} {
		if _, err := resolve(t, file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.30q: got %v", file, err)
		}
	}
}

func TestWhereTheFilesAre(t *testing.T) {
	t.Chdir(t.TempDir())
	s, _ := resolve(t, "")
	if s.SoulPath() != filepath.Join(s.Home, "SOUL.md") {
		t.Error(s.SoulPath())
	}
	if err := os.WriteFile("SOUL.md", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if s.SoulPath() != absolute("SOUL.md") || s.MemoryPath() != filepath.Join(s.Home, "MEMORY.md") {
		t.Error(s.SoulPath(), s.MemoryPath())
	}
	if s.Dir = "/other"; s.SoulPath() != "/other/SOUL.md" || s.MemoryPath() != "/other/MEMORY.md" {
		t.Error(s.SoulPath(), s.MemoryPath())
	}
}
