package device

/*
#cgo LDFLAGS: -framework CoreAudio
#include <CoreAudio/CoreAudio.h>

static unsigned default_device(int input) {
	AudioObjectPropertyAddress address = {
		input ? kAudioHardwarePropertyDefaultInputDevice : kAudioHardwarePropertyDefaultOutputDevice, kAudioObjectPropertyScopeGlobal, 0};
	AudioDeviceID device = kAudioObjectUnknown;
	UInt32 size = sizeof device;
	AudioObjectGetPropertyData(kAudioObjectSystemObject, &address, 0, NULL, &size, &device);
	return device;
}
*/
import "C"

// PortAudio's streams stay on the device that was the default when they were opened.
func init() {
	systemDefaults = func() (mic, speaker uint) { return uint(C.default_device(1)), uint(C.default_device(0)) }
}
