package llm

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// roomy says whether this machine has Apple Silicon and 16 GB.
func roomy() bool {
	memory, err := unix.SysctlUint64("hw.memsize")
	return runtime.GOARCH == "arm64" && err == nil && memory >= 16<<30
}
