package stt

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"context"
	"fmt"
	"strings"
	"unsafe"

	whisper "github.com/ggerganov/whisper.cpp/bindings/go"

	"voiceloop/internal/mel"
)

// network is a whisper context. Only one goroutine may use it at a time.
type network struct {
	*whisper.Context
	job     *C.job
	threads int
	bands   int
	bank    *mel.Bank
}

func (n *network) native() *C.struct_whisper_context {
	return (*C.struct_whisper_context)(unsafe.Pointer(n.Context))
}

func loadNetwork(path string, threads int) (*network, error) {
	C.silence()
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	n := &network{job: (*C.job)(C.calloc(1, C.sizeof_job)), threads: threads}
	if n.Context = (*whisper.Context)(unsafe.Pointer(C.load(name, n.job))); n.Context == nil {
		return nil, fmt.Errorf("%s is not a whisper.cpp model, or is damaged", path)
	}
	n.bands = int(C.whisper_model_n_mels(n.native()))
	n.bank = mel.NewBank(n.bands)
	return n, nil
}

// watch stops the network's work when ctx ends, until the result is called.
func (n *network) watch(ctx context.Context) func() {
	done := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		C.set_abort(n.job, true)
		close(done)
	})
	return func() {
		if !stop() {
			<-done
			C.set_abort(n.job, false)
		}
	}
}

// encode reads samples in a window of so many positions.
func (n *network) encode(samples []float32, positions int) error {
	padded := make([]float32, positions*positionSamples)
	copy(padded, samples)
	features := n.bank.Features(padded)
	if C.whisper_set_mel(n.native(), (*C.float)(&features[0]), C.int(len(features)/n.bands), C.int(n.bands)) != 0 {
		return whisper.ErrConversionFailed
	}
	C.set_window(n.native(), C.int(positions))
	return n.Whisper_encode(0, n.threads)
}

// decode reads tokens, which follow so many others, and returns the logits of the next. They are
// valid until the next call.
func (n *network) decode(tokens []whisper.Token, past int) ([]float32, error) {
	if err := n.Whisper_decode(tokens, past, n.threads); err != nil {
		return nil, err
	}
	size := n.Whisper_n_vocab()
	return unsafe.Slice((*float32)(C.whisper_get_logits(n.native())), len(tokens)*size)[(len(tokens)-1)*size:], nil
}

// HasGPU says whether this build can use a GPU, and has found one.
func HasGPU() bool { return bool(C.has_gpu()) }

// Instructions lists the vector instructions that this build of ggml uses.
func Instructions() (names []string) {
	C.silence()
	info := whisper.Whisper_print_system_info()
	for _, name := range []string{"AVX512", "AVX2", "AVX", "SSE3", "NEON"} {
		if strings.Contains(info, " "+name+" = 1") {
			names = append(names, name)
		}
	}
	return names
}
