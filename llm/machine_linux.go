package llm

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// roomy says whether this machine has an NVIDIA or AMD compute device and 16 GB, less what its firmware keeps.
func roomy() bool {
	nvidia, _ := filepath.Glob("/dev/nvidia[0-9]") // the pattern is well formed
	hasGPU := len(nvidia) > 0 || unix.Access("/dev/kfd", unix.R_OK) == nil
	var info unix.Sysinfo_t
	return hasGPU && unix.Sysinfo(&info) == nil && info.Totalram*uint64(info.Unit) >= 15<<30
}
