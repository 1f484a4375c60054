#include <ggml-cpu.h>
#include <stdio.h>
#include <unistd.h>

#define NEED(built, name) \
	if (built() && !__builtin_cpu_supports(name)) lacks(name)

static void lacks(const char *name) {
	dprintf(STDERR_FILENO,
		"voiceloop: this copy was built for a newer CPU, and this one lacks %s; build one here with make install\n", name);
	_exit(1);
}

static void check_cpu(void) {
	__builtin_cpu_init();
	NEED(ggml_cpu_has_avx2, "avx2");
	NEED(ggml_cpu_has_avx, "avx");
	NEED(ggml_cpu_has_fma, "fma");
	NEED(ggml_cpu_has_bmi2, "bmi2");
	NEED(ggml_cpu_has_avx512, "avx512f");
	NEED(ggml_cpu_has_avx512_vbmi, "avx512vbmi");
	NEED(ggml_cpu_has_avx512_vnni, "avx512vnni");
}

// This runs before ggml's constructors, which would end in an illegal instruction with no word of why.
__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(void) = check_cpu;
