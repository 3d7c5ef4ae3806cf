/// The timers with which an experiment measures, and the Finding in which it records its results.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridstride/probe.hpp"
#include "runtime/resources.hpp"

namespace gridstride::probing {

inline constexpr std::int64_t kib = 1 << 10;
inline constexpr std::int64_t mib = 1 << 20;
inline constexpr std::int64_t gib = 1 << 30;

/// A median and its relative spread, as in Measurement, but in base units: seconds, bytes and operations.
struct Sample {
  double median = 0;
  double spread = 0;
};

Sample summarise(std::vector<double> values);

/// Turns a time into a rate.
template <class Amount>
Sample operator/(Amount amount, const Sample& seconds) {
  return {static_cast<double>(amount) / seconds.median, seconds.spread};
}
inline Sample each_of(std::int64_t parts, const Sample& seconds) {
  return {seconds.median / static_cast<double>(parts), seconds.spread};
}

struct Unit {
  std::string_view name;
  double size;
  Better better;
  /// The GPU's theoretical rate that such figures are shown against, if there is one.
  double Rates::* peak = nullptr;
};
inline constexpr Unit gigabytes{"GB/s", 1e9, Better::higher};
inline constexpr Unit gigaflops{"GFLOP/s", 1e9, Better::higher};
inline constexpr Unit billions{"G/s", 1e9, Better::higher};
inline constexpr Unit memory_gigabytes{"GB/s", 1e9, Better::higher, &Rates::bandwidth};
inline constexpr Unit fp32_gigaflops{"GFLOP/s", 1e9, Better::higher, &Rates::fp32};
inline constexpr Unit nanoseconds{"ns", 1e-9, Better::lower};
inline constexpr Unit microseconds{"us", 1e-6, Better::lower};
inline constexpr Unit milliseconds{"ms", 1e-3, Better::lower};

/// An argument of phrase(): a text, an integer, or a real shown to three digits.
struct Word {
  Word(std::string text) : text(std::move(text)) {}
  Word(const char* text) : text(text) {}
  Word(int whole) : text(std::to_string(whole)) {}
  Word(std::int64_t whole) : text(std::to_string(whole)) {}
  Word(double real);

  std::string text;
};
/// Replaces each "{}" with the next word. It stands in for fmt, whose checks nvcc cannot compile.
std::string phrase(std::string_view pattern, std::initializer_list<Word> words);

/// Ends an experiment that this machine cannot do.
[[noreturn]] void not_applicable(const std::string& why);
/// Fails the experiment unless `right`. State the condition positively, so that a NaN fails it.
void verify(bool right, std::string_view what);

class ExperimentContext {
 public:
  using Work = std::function<void()>;
  /// Runs `experiment` and returns its finding, whose outcome says if it failed or did not apply.
  static Finding run(Context& context, const ProbeOptions& options, std::string name,
                     const std::function<void(ExperimentContext&)>& experiment);

  /// The caller's context, which has the ranks.
  Context& caller;
  /// A fresh context on the caller's first device, so that no experiment's scratch memory crowds the next.
  Context context;
  /// The GPU's description, which is empty on the CPU.
  std::optional<GpuInfo> card;
  /// These two may be called only on a GPU.
  [[nodiscard]] runtime::Gpu& gpu() { return *context.resources().gpu; }
  [[nodiscard]] const GpuInfo& info() const { return card.value(); }  // NOLINT(*-unchecked-optional-access)

  /// Halves `wanted` until `arrays` arrays of that many bytes fit, and returns it. Any cut adds a note.
  std::int64_t room_for(int arrays, std::int64_t wanted);
  /// Calls room_for() with a size that is far larger than the caches.
  std::int64_t room_beyond_caches(int arrays);

  [[nodiscard]] const ProbeOptions& options() const { return options_; }
  /// Calls `measure` once to warm up, and then summarises what repeated calls return.
  Sample repeat(const std::function<double()>& measure);
  /// Times `work` by the device's clock, in runs long enough to hide the launch, so it must be repeatable.
  Sample time(const Work& work);
  /// Times one call of `work` by the host's clock, until the device is idle. `prepare` is not timed.
  Sample wall_time(const Work& work, const Work& prepare = {});

  /// These add a measurement to the finding, and return its median in `unit`.
  double record(std::string label, const Sample& sample, const Unit& unit,
                std::optional<double> theoretical = {});
  double plot(const std::string& series, double x, const Sample& sample, const Unit& unit,
              std::optional<double> theoretical = {});
  void axis(std::string name) { finding_.axis = std::move(name); }

  void conclude(std::string_view pattern, std::initializer_list<Word> words);
  void note(const std::string& text);

 private:
  ExperimentContext(Context& like, ProbeOptions options);
  double seconds_of(const Work& work, int calls);
  void watch_clocks();

  ProbeOptions options_;
  Finding finding_;
};

}  // namespace gridstride::probing
