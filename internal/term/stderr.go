package term

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// HideNativeLogs discards what C libraries write to standard error. Go's own writes and crashes still show.
func HideNativeLogs() error {
	kept, err := unix.FcntlInt(os.Stderr.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	nativeStderr, os.Stderr = os.Stderr, os.NewFile(uintptr(kept), "stderr")
	if err := debug.SetCrashOutput(os.Stderr, debug.CrashOptions{}); err != nil {
		return err
	}
	return unix.Dup2(int(null.Fd()), int(nativeStderr.Fd()))
}

// nativeStderr is kept, since collecting it would close its descriptor.
var nativeStderr *os.File
