// Package peer gives tests the real programs that voiceloop talks to, which scripts/peers installs.
package peer

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func installed(path ...string) string {
	cache, _ := os.UserCacheDir() // without one, the program is not found
	return filepath.Join(cmp.Or(os.Getenv("CACHE"), filepath.Join(cache, "voiceloop")), filepath.Join(path...))
}

// Python runs a script with the peers' libraries, and returns what it prints.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, installed("peers", "bin", "python"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v (make test installs the peers)\n%s", err, out)
	}
	return string(out)
}

// Isolated says whether the test is in a network with only loopback, and has mounts of its own. If not, it runs the test again
// in one, and the caller should return.
func Isolated(t *testing.T) bool {
	if os.Getenv("ISOLATED") != "" {
		socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		check(t, err)
		defer unix.Close(socket)
		loopback, err := unix.NewIfreq("lo")
		check(t, err)
		loopback.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_MULTICAST)
		check(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
		return true
	}
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=8m", "-test.run=^"+t.Name()+"$")
	again.Env, again.SysProcAttr = append(os.Environ(), "ISOLATED=1"), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}}
	}
	again.SysProcAttr.Pdeathsig, again.SysProcAttr.Unshareflags = syscall.SIGKILL, syscall.CLONE_NEWNS
	out, err := again.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Errorf("in a network namespace: %v", err)
	}
	return false
}
