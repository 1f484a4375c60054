package main

import (
	"debug/elf"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	defaults "voiceloop"
	"voiceloop/audio"
	"voiceloop/internal/fake"
	"voiceloop/internal/peer"
	"voiceloop/internal/rig"
	"voiceloop/llm"
)

const checkout = "../.."

func outside(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

// converses has the copy under prefix answer a spoken question, with its own libraries and its own Ollama.
func converses(t *testing.T, prefix string) {
	link := filepath.Join(t.TempDir(), "link")
	rig.Must(0, os.Symlink(filepath.Join(prefix, "bin", "voiceloop"), link))
	for line := range strings.Lines(outside(t, "ldd", filepath.Join(prefix, "bin", "voiceloop"))) {
		if _, path, found := strings.Cut(line, "=> "); found && !strings.HasPrefix(path, prefix) && !strings.HasPrefix(path, "/usr/") && !strings.HasPrefix(path, "/lib") {
			t.Errorf("it uses %s", line)
		}
	}
	out := filepath.Join(t.TempDir(), "out.wav")
	command := exec.CommandContext(t.Context(), link, "--model", llm.Starter, "--no-greeting", "--temperature", "0", "--max-tokens", "15",
		"--input", wav(t, rig.Said(t, "am_michael", capital)), "--output", out)
	command.Dir = t.TempDir()
	command.Env = []string{"HOME=" + command.Dir, "PATH=" + os.Getenv("PATH"), "VOICELOOP_MODELS=" + rig.Store().Dir, "OLLAMA_HOST=" + fake.ClosedPort()}
	if _, err := os.Stat(filepath.Join(prefix, "lib", "voiceloop", "ollama")); err == nil {
		command.Env[1] = "PATH=/usr/bin:/bin"
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	has(t, rig.Heard(t, rig.Must(audio.ReadWAV(out))), "paris")
}

func TestInstallAndUninstall(t *testing.T) {
	root := t.TempDir()
	where, prefix := []string{"-C", checkout, "DESTDIR=" + root, "PREFIX=/my things"}, root+"/my things"
	neighbour := filepath.Join(prefix, "bin", "other")
	rig.Must(0, os.MkdirAll(filepath.Dir(neighbour), 0o755))
	rig.Must(0, os.WriteFile(neighbour, nil, 0o600))
	outside(t, "make", append(where, "install")...)
	converses(t, prefix)
	has(t, outside(t, prefix+"/bin/voiceloop", "--version"), defaults.Version)
	for name, want := range map[string]string{"man/man1/voiceloop.1": "transcribe", "bash-completion/completions/voiceloop": "complete",
		"systemd/user/voiceloop.service": `ExecStart="/my things/bin/voiceloop" --wake`} {
		has(t, string(rig.Must(os.ReadFile(filepath.Join(prefix, "share", name)))), want)
	}
	outside(t, "make", append(where, "uninstall")...)
	var left []string
	rig.Must(0, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			left = append(left, path)
		}
		return err
	}))
	if !slices.Equal(left, []string{neighbour}) {
		t.Errorf("it left %v", left)
	}
}

func TestTheTarball(t *testing.T) {
	_, made, _ := strings.Cut(outside(t, "make", "-C", checkout, "dist"), "Made ")
	prefix := t.TempDir()
	outside(t, "tar", "-xzf", filepath.Join(checkout, strings.Fields(made)[0]), "--strip-components=1", "-C", prefix)
	converses(t, prefix)
	for _, spare := range rig.Must(filepath.Glob(filepath.Join(prefix, "lib", "voiceloop", "spare", "*"))) {
		library := rig.Must(elf.Open(spare))
		if own := rig.Must(library.DynString(elf.DT_RUNPATH)); library.Close() != nil || own != nil {
			t.Errorf("%s would look only in %v for the other spares", spare, own)
		}
	}
	has(t, outside(t, "unshare", "--map-root-user", "--mount", "--net", "sh", "-c", `mount -t tmpfs none /usr/share/alsa && mount -t tmpfs none /etc/alsa && "$0" devices`,
		filepath.Join(prefix, "bin", "voiceloop")), "Voice PE") // with no ALSA of the system's, it gets as far as those
	if runtime.GOARCH == "amd64" { // the only one with an older class to refuse
		program := filepath.Join(prefix, "bin", "voiceloop")
		has(t, fails(t, exec.Command("qemu-x86_64", "-cpu", "IvyBridge", program, "--version")), "built for a newer CPU", "lacks avx2")
		has(t, outside(t, "qemu-x86_64", "-cpu", "Haswell", program, "--version"), defaults.Version)
	}
}

func TestTheAddOnUsesTheSupervisor(t *testing.T) {
	if !peer.Isolated(t) { // its ports are fixed
		return
	}
	fake.NewOllama(t, scripted)
	discovered, called := make(chan string, 1), make(chan string, 100)
	supervisor := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/discovery" {
			discovered <- r.Header.Get("Authorization") + " " + string(rig.Must(io.ReadAll(r.Body)))
		} else {
			called <- r.URL.Path
		}
	}))
	defer supervisor.Close()
	bin := t.TempDir()
	rig.Must(0, os.Symlink(rig.Must(os.Executable()), filepath.Join(bin, "voiceloop")))
	options := settingsFile(t, string(rig.Must(json.Marshal(map[string]any{"model": "fake", "memory": true, "voice_pe": []string{"127.0.0.1:1", "127.0.0.1:2"},
		"ollama_host": os.Getenv("OLLAMA_HOST"), "voice": ""}))))
	command := voiceloop(t, "--json")
	command.Path = rig.Must(filepath.Abs(filepath.Join(checkout, "packaging", "addon", "run")))
	command.Env = append(command.Env, "PATH="+bin+":"+os.Getenv("PATH"), "OPTIONS="+options, "OLLAMA_HOST=", "SUPERVISOR_URL="+supervisor.URL, "SUPERVISOR_TOKEN=sesame")
	y := typing(t, command)
	has(t, y.until("ready"), "Model: fake", "Memory: ", `"host":"127.0.0.1:1"`, `"host":"127.0.0.1:2"`)
	has(t, <-discovered, "Bearer sesame ", `"service":"wyoming"`, "tcp://127.0.0.1:10300")
	has(t, <-called, "/core/api/websocket")
	rig.Must(0, command.Process.Signal(syscall.SIGTERM))
	y.until("stopping")
	rig.Must(0, command.Wait())
}
