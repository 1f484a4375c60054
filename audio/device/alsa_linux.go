package device

import (
	"os"

	"voiceloop/internal/bundle"
)

// PortAudio aborts if ALSA has no configuration, as on a system where an installed copy has to use its spare ALSA.
func init() {
	_, system := os.Stat("/usr/share/alsa/alsa.conf")
	if _, ours := os.Stat(bundle.Path("alsa")); system != nil && ours == nil && os.Getenv("ALSA_CONFIG_DIR") == "" {
		_ = os.Setenv("ALSA_CONFIG_DIR", bundle.Path("alsa")) // the name is well formed
	}
}
