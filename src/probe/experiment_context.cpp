#include "probe/experiment_context.hpp"

#include <algorithm>
#include <cmath>

#include "core/figures.hpp"
#include "core/require.hpp"
#include "runtime/machine.hpp"
#include "runtime/stopwatch.hpp"
#include "runtime/trace.hpp"

#if GRIDSTRIDE_CUDA
#include "runtime/events.hpp"
#endif

namespace gridstride::probing {
namespace {

struct NotApplicable : Error {
  using Error::Error;
};

std::int64_t spare_bytes([[maybe_unused]] const ExperimentContext& experiment) {
#if GRIDSTRIDE_CUDA
  if (experiment.card) {
    std::size_t free = 0;
    std::size_t total = 0;
    runtime::check(cudaMemGetInfo(&free, &total), "reading its free memory");
    return static_cast<std::int64_t>(free / 2);
  }
#endif
  return runtime::available_host_bytes() / 2;
}

}  // namespace

Sample summarise(std::vector<double> values) {
  std::ranges::sort(values);
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(values.size() - 1);
    return std::lerp(values[std::lround(std::floor(place))], values[std::lround(std::ceil(place))],
                     place - std::floor(place));
  };
  const double median = quantile(0.5);
  return {median, median > 0 ? (quantile(0.75) - quantile(0.25)) / median : 0};
}

Word::Word(double real) : text(figure(real)) {}

std::string phrase(std::string_view pattern, std::initializer_list<Word> words) {
  std::string text(pattern);
  std::size_t at = 0;
  for (const Word& word : words) {
    at = text.find("{}", at);
    text.replace(at, 2, word.text);
    at += word.text.size();
  }
  return text;
}

void not_applicable(const std::string& why) {
  throw NotApplicable(why);
}

void verify(bool right, std::string_view what) {
  if (!right) throw RunError(fmt::format("wrong result: {}", what));
}

ExperimentContext::ExperimentContext(Context& like, ProbeOptions options)
    : caller(like),
      context({like.device().substr(0, like.device().find(',')), like.resources().threads,
               std::string(name(like.resources().instruction_set))}),
      options_(std::move(options)) {
#if GRIDSTRIDE_CUDA
  if (context.resources().gpu) card = runtime::describe_gpu(gpu().index());
#endif
}

Finding ExperimentContext::run(Context& context, const ProbeOptions& options, std::string name,
                               const std::function<void(ExperimentContext&)>& experiment) {
  require(options.repeats >= 3 && options.repeats <= 1000, "repeats is {}; it must be from 3 to 1000",
          options.repeats);
  require(options.memory_bytes.value_or(mib) >= mib, "the probe needs at least 1 MiB of memory");
  const runtime::TraceRange range(name.c_str());
  const runtime::Stopwatch stopwatch;
  Finding finding;
  try {
    ExperimentContext setup(context, options);
    experiment(setup);
    setup.context.wait();
    finding = std::move(setup.finding_);
  } catch (const NotApplicable& error) {
    finding = {.name = {}, .outcome = Outcome::not_applicable, .sentence = error.what()};
  } catch (const RunError& error) {
    finding = {.name = {}, .outcome = Outcome::failed, .sentence = error.what()};
  }
  finding.name = std::move(name);
  finding.seconds = stopwatch.seconds();
  return finding;
}

std::int64_t ExperimentContext::room_for(int arrays, std::int64_t wanted) {
  const std::int64_t room = std::min(spare_bytes(*this), options_.memory_bytes.value_or(INT64_MAX)) / arrays;
  if (wanted <= room) return wanted;
  if (room < 64 * kib) not_applicable("too little memory is free");
  std::int64_t bytes = wanted;
  while (bytes > room) bytes /= 2;
  finding_.halvings = std::max(finding_.halvings, std::ilogb(wanted / bytes));
  note(fmt::format("Memory is short, so arrays of {} stood in for {}. Caches and overheads count for more.",
                   size_text(static_cast<double>(bytes)), size_text(static_cast<double>(wanted))));
  return bytes;
}

std::int64_t ExperimentContext::room_beyond_caches(int arrays) {
  return room_for(arrays, card ? gib : 256 * mib);
}

Sample ExperimentContext::repeat(const std::function<double()>& measure) {
  const auto once = [&] {
    if (options_.go_on && !options_.go_on()) not_applicable("the run was stopped");
    return measure();
  };
  once();
  const runtime::Stopwatch stopwatch;
  std::vector<double> values;
  while (std::ssize(values) < 3 ||
         (std::ssize(values) < options_.repeats && stopwatch.seconds() < 0.1 * options_.repeats))
    values.push_back(once());
  watch_clocks();
  return summarise(values);
}

double ExperimentContext::seconds_of(const Work& work, int calls) {
#if GRIDSTRIDE_CUDA
  if (card) {
    runtime::Event start(cudaEventDefault);
    runtime::Event end(cudaEventDefault);
    start.record(gpu().stream());
    for (int call = 0; call < calls; ++call) work();
    end.record(gpu().stream());
    return end.seconds_since(start) / calls;
  }
#endif
  const runtime::Stopwatch stopwatch;
  for (int call = 0; call < calls; ++call) work();
  return stopwatch.seconds() / calls;
}

Sample ExperimentContext::time(const Work& work) {
  constexpr double run_seconds = 2e-3;
  seconds_of(work, 1);  // this first call loads the kernel
  const auto calls = static_cast<int>(std::clamp(std::ceil(run_seconds / seconds_of(work, 1)), 1.0, 200.0));
  return repeat([&] { return seconds_of(work, calls); });
}

Sample ExperimentContext::wall_time(const Work& work, const Work& prepare) {
  return repeat([&] {
    if (prepare) prepare();
    context.wait();
    const runtime::Stopwatch stopwatch;
    work();
    context.wait();
    return stopwatch.seconds();
  });
}

void ExperimentContext::watch_clocks() {
  if (!card) return;
  for (const std::string& reason : runtime::nvml::throttling(card->pci_id)) {
    note(fmt::format("The card was throttled by {}.", reason));
    finding_.throttled = true;
  }
}

double ExperimentContext::record(std::string label, const Sample& sample, const Unit& unit,
                                 std::optional<double> theoretical) {
  verify(std::isfinite(sample.median) && (sample.median > 0 || unit.better == Better::neither),
         label + " has no valid time");
  if (card && unit.peak != nullptr) theoretical = card->theoretical.*unit.peak;
  if (theoretical) *theoretical /= unit.size;
  finding_.measurements.push_back({std::move(label), sample.median / unit.size, sample.spread,
                                   std::string(unit.name), unit.better, theoretical});
  return finding_.measurements.back().value;
}

double ExperimentContext::plot(const std::string& series, double x, const Sample& sample, const Unit& unit,
                               std::optional<double> theoretical) {
  const double value = record(fmt::format("{} at {}", series, x), sample, unit, theoretical);
  finding_.measurements.back().series = series;
  finding_.measurements.back().x = x;
  return value;
}

void ExperimentContext::conclude(std::string_view pattern, std::initializer_list<Word> words) {
  if (!finding_.sentence.empty()) finding_.sentence += ' ';
  finding_.sentence += phrase(pattern, words);
}

void ExperimentContext::note(const std::string& text) {
  if (std::ranges::count(finding_.notes, text) == 0) finding_.notes.push_back(text);
}

}  // namespace gridstride::probing
