package main

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"voiceloop/internal/rig"
)

// typist is voiceloop --text, a line at a time.
type typist struct {
	*exec.Cmd
	t   *testing.T
	in  io.WriteCloser
	out *bufio.Scanner
}

// newTypist keeps the configuration under home.
func newTypist(t *testing.T, home string, args ...string) *typist {
	c := voiceloop(t, append([]string{"--model", "fake", "--json", "--text", "--no-tts", "--no-greeting"}, args...)...)
	c.Env = append(c.Env, "XDG_CONFIG_HOME="+home)
	y := typing(t, c)
	y.until("ready")
	return y
}

func typing(t *testing.T, c *exec.Cmd) *typist {
	y := &typist{c, t, rig.Must(c.StdinPipe()), bufio.NewScanner(rig.Must(c.StdoutPipe()))}
	rig.Must(0, c.Start())
	t.Cleanup(y.kill)
	return y
}

func (y *typist) kill() {
	_ = y.Process.Kill()
	_ = y.Wait()
}

func (y *typist) send(line string) { rig.Must(fmt.Fprintln(y.in, line)) }

// until returns the output up to an event of that kind.
func (y *typist) until(kind string) (output string) {
	y.t.Helper()
	for y.out.Scan() {
		if output += y.out.Text() + "\n"; strings.Contains(y.out.Text(), `"event":"`+kind) {
			return output
		}
	}
	y.t.Fatalf("no %s event in %s", kind, output)
	return ""
}

// ask wants each of wanted in the output of a turn.
func (y *typist) ask(line string, wanted ...string) {
	y.t.Helper()
	y.send(line)
	has(y.t, y.until("assistant"), wanted...)
}
