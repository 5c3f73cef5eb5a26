// The PyTorch checks as a hand-written simdjson scan. Usage: simdjson_scan TRACE.json
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

#include <cstdio>

int main(int argc, char **argv) {
  simdjson::padded_string text;
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  simdjson::ondemand::array events;
  if (argc != 2 || simdjson::padded_string::load(argv[1]).get(text) || parser.iterate(text).get(document) ||
      document["traceEvents"].get(events))
    return 2;
  long kernels = 0, long_kernels = 0, launches = 0;
  for (auto event : events) {
    std::string_view category, name;
    double duration = 0;
    if (event["cat"].get(category)) continue;
    if (category == "kernel") {
      kernels++;
      long_kernels += !event["dur"].get(duration) && duration > 60;
    } else if (category == "cuda_runtime") {
      launches += !event["name"].get(name) && name == "cudaLaunchKernel";
    }
  }
  std::printf("[%ld, %ld, %ld]\n", kernels, long_kernels, launches);
}
