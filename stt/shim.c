#include "shim.h"

#include <ggml-cpu.h>

static _Thread_local job *loading;

static bool aborted(void *data) { return __atomic_load_n(&((job *)data)->abort, __ATOMIC_RELAXED); }

// libwhisper checks for an abort only between whole graphs, and does not give out its CPU backend,
// which can stop between operators. On Linux it gets that backend from this definition, in place of ggml's.
ggml_backend_t ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *params) {
	ggml_backend_dev_t device = ggml_backend_dev_by_type(type);
	ggml_backend_t backend = device ? ggml_backend_dev_init(device, params) : NULL;
	if (backend && loading && ggml_backend_is_cpu(backend)) {
		ggml_backend_cpu_set_abort_callback(backend, aborted, loading);
	}
	return backend;
}

void set_abort(job *j, bool abort) { __atomic_store_n(&j->abort, abort, __ATOMIC_RELAXED); }

bool has_gpu(void) { return ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_GPU) || ggml_backend_dev_by_type(GGML_BACKEND_DEVICE_TYPE_IGPU); }

struct whisper_context *load(const char *path, job *j) {
	struct whisper_context_params params = whisper_context_default_params();
	// Flash attention also reads the stale rows that pad a short window. A GPU gets the full window.
	params.flash_attn = has_gpu();
	loading = j;
	struct whisper_context *context = whisper_init_from_file_with_params(path, params);
	loading = NULL;
	return context;
}

static bool refuse(struct whisper_context *context, struct whisper_state *state, void *data) { return false; }

// Only whisper_full sets the encoder's window, so it is called and then stopped before it encodes.
void set_window(struct whisper_context *context, int positions) {
	struct whisper_full_params params = whisper_full_default_params(WHISPER_SAMPLING_GREEDY);
	params.audio_ctx = positions;
	params.greedy.best_of = 1;
	params.print_progress = false;
	params.encoder_begin_callback = refuse;
	whisper_full(context, params, NULL, 0);
}

static void discard(enum ggml_log_level level, const char *text, void *data) {}

void silence(void) { whisper_log_set(discard, NULL); }
