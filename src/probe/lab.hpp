/// What an experiment measures with, and writes its finding in.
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

/// As in Measurement, but in seconds, bytes and operations.
struct Sample {
  double median = 0;
  double spread = 0;
};

Sample summarise(std::vector<double> values);

/// A rate, from a time.
template <class Amount>
Sample operator/(Amount amount, const Sample& seconds) {
  return {static_cast<double>(amount) / seconds.median, seconds.spread};
}
/// The time of one part.
inline Sample each_of(std::int64_t parts, const Sample& seconds) {
  return {seconds.median / static_cast<double>(parts), seconds.spread};
}

struct Unit {
  std::string_view name;
  double size;
  Better better;
};
inline constexpr Unit gigabytes{"GB/s", 1e9, Better::higher};
inline constexpr Unit gigaflops{"GFLOP/s", 1e9, Better::higher};
inline constexpr Unit billions{"G/s", 1e9, Better::higher};
inline constexpr Unit nanoseconds{"ns", 1e-9, Better::lower};
inline constexpr Unit microseconds{"us", 1e-6, Better::lower};
inline constexpr Unit milliseconds{"ms", 1e-3, Better::lower};

/// A text, a whole number, or a real to three digits.
struct Word {
  Word(std::string text) : text(std::move(text)) {}
  Word(const char* text) : text(text) {}
  Word(int whole) : text(std::to_string(whole)) {}
  Word(std::int64_t whole) : text(std::to_string(whole)) {}
  Word(double real);

  std::string text;
};
/// Puts a word in the place of each "{}". nvcc cannot compile fmt's own checks.
std::string phrase(std::string_view pattern, std::initializer_list<Word> words);

/// Ends an experiment that this machine cannot do.
[[noreturn]] void not_applicable(const std::string& why);
/// Ends one whose result is wrong. State the condition positively, so that a NaN fails it.
void verify(bool right, std::string_view what);

class Lab {
 public:
  using Work = std::function<void()>;
  /// Turns whatever ends `experiment` into the finding's outcome.
  static Finding run(Context& context, const ProbeOptions& options, std::string name,
                     const std::function<void(Lab&)>& experiment);

  /// It has the ranks.
  Context& caller;
  /// Its own, on the caller's first device, so that no experiment's scratch memory crowds the next.
  Context context;
  /// Empty on the CPU.
  std::optional<GpuInfo> card;
  /// These two are for a GPU.
  [[nodiscard]] runtime::Gpu& gpu() { return *context.resources().gpu; }
  [[nodiscard]] const GpuInfo& info() const { return card.value(); }  // NOLINT(*-unchecked-optional-access)
  [[nodiscard]] std::optional<double> theoretical(double Rates::* rate) const;

  /// `wanted`, halved until that many arrays of as many bytes fit. It notes any cut.
  std::int64_t room_for(int arrays, std::int64_t wanted);
  /// The same for arrays that must be far larger than the caches.
  std::int64_t room_beyond_caches(int arrays);

  [[nodiscard]] const ProbeOptions& options() const { return options_; }
  /// Of what `measure` returns, after a warm-up.
  Sample repeat(const std::function<double()>& measure);
  /// By the device's clock, in runs long enough to hide the launch. So `work` must bear repeating.
  Sample time(const Work& work);
  /// By the host's clock, of one call until the device is idle. `prepare` is not timed.
  Sample wall_time(const Work& work, const Work& prepare = {});

  /// Each returns the median in that unit.
  double record(std::string label, const Sample& sample, const Unit& unit,
                std::optional<double> theoretical = {});
  double plot(const std::string& series, double x, const Sample& sample, const Unit& unit,
              std::optional<double> theoretical = {});
  /// What x counts in plot().
  void axis(std::string name) { finding_.axis = std::move(name); }

  void conclude(std::string_view pattern, std::initializer_list<Word> words);
  void note(const std::string& text);

 private:
  Lab(Context& like, ProbeOptions options);
  double seconds_of(const Work& work, int calls);
  void watch_clocks();

  ProbeOptions options_;
  Finding finding_;
};

}  // namespace gridstride::probing
