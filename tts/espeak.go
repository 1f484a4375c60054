package tts

/*
#cgo pkg-config: espeak-ng
#include <stdlib.h>
#include <espeak-ng/espeak_ng.h>

// next_clause returns the IPA of the clause at text + *at, with ^ as the tie, and moves *at past it, or to -1.
static const char *next_clause(const char *text, long *at) {
	const void *rest = text + *at;
	const char *ipa = espeak_TextToPhonemes(&rest, espeakCHARS_UTF8, espeakPHONEMES_IPA | espeakPHONEMES_TIE | '^' << 8);
	*at = rest ? (const char *)rest - text : -1;
	return ipa;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"voiceloop/internal/bundle"
)

// espeak is the library's one global state.
var espeak struct {
	sync.Mutex
	language string
}

var startEspeak = sync.OnceValue(func() error {
	data := C.CString(bundle.Path("espeak")) // without that folder, it looks where the system keeps it
	defer C.free(unsafe.Pointer(data))
	C.espeak_ng_InitializePath(data)
	if C.espeak_ng_Initialize(nil) != C.ENS_OK {
		return errors.New("espeak-ng cannot find its data; install the espeak-ng package again")
	}
	return nil
})

// ipa returns how espeak-ng pronounces words, without their punctuation.
func ipa(words, language string) (string, error) {
	if err := startEspeak(); err != nil {
		return "", err
	}
	espeak.Lock()
	defer espeak.Unlock()
	if espeak.language != language {
		name := C.CString(language)
		defer C.free(unsafe.Pointer(name))
		if C.espeak_ng_SetVoiceByName(name) != C.ENS_OK {
			return "", fmt.Errorf("espeak-ng has no language %q; install its full data", language)
		}
		espeak.language = language
	}
	text := C.CString(words)
	defer C.free(unsafe.Pointer(text))
	var clauses []string
	for at := C.long(0); at >= 0; {
		clauses = append(clauses, strings.Fields(C.GoString(C.next_clause(text, &at)))...)
	}
	return strings.Join(clauses, " "), nil
}
