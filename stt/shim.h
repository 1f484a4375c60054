// What whisper.cpp's Go bindings lack.
#include <whisper.h>

typedef struct {
	bool abort;
} job;

struct whisper_context *load(const char *path, job *j);
void set_abort(job *j, bool abort);
void set_window(struct whisper_context *context, int positions);
bool has_gpu(void);
void silence(void);
