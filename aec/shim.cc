#include "shim.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "modules/audio_processing/aec3/echo_canceller3.h"
#include "modules/audio_processing/include/audio_processing.h"

namespace {

const webrtc::StreamConfig mono(16000, 1);

// The stock factory cannot be asked for the linear filter's output.
class Factory : public webrtc::EchoControlFactory {
	std::unique_ptr<webrtc::EchoControl> Create(int rate, int played, int heard) override {
		webrtc::EchoCanceller3Config config;
		config.filter.export_linear_aec_output = true;
		return std::make_unique<webrtc::EchoCanceller3>(config, rate, played, heard);
	}
};

} // namespace

struct aec3 {
	rtc::scoped_refptr<webrtc::AudioProcessing> processor;
};

aec3 *aec3_new(void) {
	auto *a = new aec3{webrtc::AudioProcessingBuilder().SetEchoControlFactory(std::make_unique<Factory>()).Create()};
	webrtc::AudioProcessing::Config config;
	config.echo_canceller.enabled = true;
	config.echo_canceller.export_linear_aec_output = true;
	config.residual_echo_detector.enabled = false;
	a->processor->ApplyConfig(config);
	a->processor->Initialize({{mono, mono, mono, mono}});
	return a;
}

void aec3_free(aec3 *a) { delete a; }

void aec3_played(aec3 *a, const float *samples) { a->processor->AnalyzeReverseStream(&samples, mono); }

int aec3_heard(aec3 *a, const float *samples, float *suppressed, float *linear) {
	int status = a->processor->ProcessStream(&samples, mono, mono, &suppressed);
	std::array<float, 160> out[1] = {};
	a->processor->GetLinearAecOutput(out);
	std::copy(out[0].begin(), out[0].end(), linear);
	return status;
}
