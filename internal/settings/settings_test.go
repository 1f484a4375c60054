package settings

import (
	"os"
	"path/filepath"
	"slices"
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
		"[devices.a]\nrom = 'x'": `did you mean "room"`, "[device.a]": `did you mean "devices"`, "wyoming-allow = ['hass']": "IP addresses", "ws = 'x'": "HOST:PORT",
		"voice = ['a']": "single value", "[voiceloop]\nchime = true": "top of the file", "no-aec = true\nno_aec = false": "twice", strings.Repeat("#", 2<<20): "larger than 1 MiB",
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

func TestDevicesComeFromFlagsAndTables(t *testing.T) {
	t.Setenv("VOICELOOP_VOICE_PE_KEY", "shared")
	s, err := resolve(t, "ws = 9000\nwyoming = 'OFF'\nvoice-pe = ['one', 'Two']\n[Devices.hall]\nVoice_PE = 'two'\nkey = 'none'\n[Devices.porch]\naddress = '10.0.0.4'")
	want := []Device{{Name: "hall", VoicePE: "two"}, {Name: "porch", Address: "10.0.0.4", Key: "shared"}, {VoicePE: "one", Key: "shared"}}
	if err != nil || !slices.Equal(s.Devices, want) || s.WS != ":9000" || s.Wyoming != "" || s.Allowed[0].String() != "10.0.0.4/32" {
		t.Errorf("%+v, %v", s.Network, err)
	}
}
