// Package janitor cleans up after voiceloop however it ends, a kill included.
package janitor

import (
	"io"
	"os/exec"
	"syscall"
)

// Janitor is a shell that waits on a pipe, which closes when this process ends.
type Janitor struct {
	shell *exec.Cmd
	pipe  io.Closer
}

// Start runs the shell script before at once, and after when Close is called or this process ends.
// The scripts have a process group of their own, and get args as $1 and on. setup may be nil.
func Start(before, after string, setup func(*exec.Cmd), args ...string) (*Janitor, error) {
	shell := exec.Command("sh", append([]string{"-c", before + "\nread -r _\n" + after, "janitor"}, args...)...)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if setup != nil {
		setup(shell)
	}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &Janitor{shell, pipe}, shell.Start()
}

// Close runs the second script and waits for it. Its status says nothing: it may end by killing its own group.
func (j *Janitor) Close() {
	_ = j.pipe.Close()
	_ = j.shell.Wait()
}
