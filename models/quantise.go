package models

/*
#cgo LDFLAGS: -lggml-base
#include <ggml.h>
*/
import "C"

import "unsafe"

// tensorType is one of ggml's number formats, with the code of a file whose matrices all have it.
type tensorType struct{ tensor, file int32 }

var tensorTypes = map[string]tensorType{
	"f32":  {C.GGML_TYPE_F32, C.GGML_FTYPE_ALL_F32},
	"f16":  {C.GGML_TYPE_F16, C.GGML_FTYPE_MOSTLY_F16},
	"q8_0": {C.GGML_TYPE_Q8_0, C.GGML_FTYPE_MOSTLY_Q8_0 + C.GGML_QNT_VERSION*C.GGML_QNT_VERSION_FACTOR},
	"q4_0": {C.GGML_TYPE_Q4_0, C.GGML_FTYPE_MOSTLY_Q4_0 + C.GGML_QNT_VERSION*C.GGML_QNT_VERSION_FACTOR},
}

// encode returns values, in rows of that width, in this format.
func (t tensorType) encode(values []float32, width int) []byte {
	kind, rows := C.enum_ggml_type(t.tensor), len(values)/width
	data := make([]byte, rows*int(C.ggml_row_size(kind, C.int64_t(width))))
	C.ggml_quantize_chunk(kind, (*C.float)(&values[0]), unsafe.Pointer(&data[0]), 0, C.int64_t(rows), C.int64_t(width), nil)
	return data
}
