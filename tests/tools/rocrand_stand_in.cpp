// A stand-in for rocRAND's benchmark_host_api and benchmark_device_api, which need an AMD GPU. It is a real
// Google Benchmark program whose reporter prints rocRAND's columns, and its file name says which of the two
// it is. Its times are set by hand, so that every run has the same scores.
//
//   STAND_IN_SPEED   multiplies the throughput of xorwow
//   STAND_IN_HOST, STAND_IN_DEVICE   `empty` prints no rows, `error` fails a benchmark, and `crash` exits
//   with 3
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace {

constexpr double GIB = 1 << 30;

struct Case {
  std::string engine, distribution, mode, lambda;
  double throughput;
};

std::vector<Case> cases;

std::string setting(const char *name, const char *fallback) {
  const char *value = std::getenv(name);
  return value ? value : fallback;
}

class Reporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context &context) override {
    PrintBasicContext(&GetErrorStream(), context);
    GetOutputStream()
        << "engine,distribution,mode,name,iterations,real_time,cpu_time,time_unit,bytes_per_second,"
           "throughput_gigabytes_per_second,lambda,items_per_second,label,error_occurred,"
           "error_message\n";
    return true;
  }

  void ReportRuns(const std::vector<Run> &runs) override {
    std::ostream &out = GetOutputStream();
    for (const Run &run : runs) {
      const Case &it = cases.at(run.family_index);
      out << it.engine << ',' << it.distribution << ',' << it.mode << ",\"" << run.benchmark_name() << "\",";
      auto rate = run.counters.find("bytes_per_second");
      if (rate == run.counters.end()) {
        out << std::string(12, ',') << "true,\"out of memory\"\n";
        continue;
      }
      out << run.iterations << ',' << run.GetAdjustedRealTime() << ',' << run.GetAdjustedCPUTime() << ",ns,"
          << rate->second << ',' << rate->second / GIB << ',' << it.lambda << ",,,,\n";
    }
  }
};

void generate(benchmark::State &state, double throughput, bool fails) {
  if (fails) return state.SkipWithError("out of memory");
  for (auto _ : state)
    state.SetIterationTime(1);
  state.SetBytesProcessed(static_cast<int64_t>(throughput * GIB) * state.iterations());
}

std::string name_of(const Case &it, bool is_host) {
  std::string distribution = it.distribution + (it.lambda.empty() ? "" : "(lambda=" + it.lambda + ")");
  if (is_host) return "device_generate<" + it.engine + "," + it.mode + "," + distribution + ">";
  return "device_kernel<" + it.engine + "," + distribution + ">";
}

} // namespace

int main(int argc, char **argv) {
  bool is_host = std::string(argv[0]).find("host_api") != std::string::npos;
  std::string trouble = setting(is_host ? "STAND_IN_HOST" : "STAND_IN_DEVICE", "");
  benchmark::Initialize(&argc, argv);
  if (argc != 3 || std::string(argv[1]) != "--trials") return 2;
  double scale = is_host ? 1 : 2;
  cases = {{"xorwow", "uniform-uint", "default", "", scale * 100 * std::stod(setting("STAND_IN_SPEED", "1"))},
           {"philox", "poisson", "default", "10.0", scale * 20},
           {"philox", "poisson", "default", "100.0", scale * 10}};
  if (is_host) cases.push_back({"philox", "normal-float", "dynamic", "", 40});
  if (trouble == "empty") cases.clear();
  for (const Case &it : cases)
    benchmark::RegisterBenchmark(name_of(it, is_host).c_str(), generate, it.throughput,
                                 trouble == "error" && it.engine == "xorwow")
        ->UseManualTime()
        ->Iterations(std::stoi(argv[2]));
  Reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return trouble == "crash" ? 3 : 0;
}
