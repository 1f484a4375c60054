// WebRTC's AEC3 at 16 kHz, 160 samples at a time.
#ifdef __cplusplus
extern "C" {
#endif

typedef struct aec3 aec3;

aec3 *aec3_new(void);
void aec3_free(aec3 *a);
void aec3_played(aec3 *a, const float *samples);
// aec3_heard gives the suppressor's output from -1 to 1, and the linear filter's on a 16-bit scale.
int aec3_heard(aec3 *a, const float *samples, float *suppressed, float *linear);

#ifdef __cplusplus
}
#endif
