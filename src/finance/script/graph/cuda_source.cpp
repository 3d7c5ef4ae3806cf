#include "finance/script/graph/cuda_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

namespace gridstride::finance::script {
namespace {

/// NVRTC takes about a second for each few thousand statements.
constexpr std::size_t most_statements = 30'000;
constexpr int packet_bytes = 16;
constexpr int integers_in_packet = packet_bytes / sizeof(int);

class KernelWriter {
 public:
  KernelWriter(const Listing& listing, const KernelOptions& options)
      : listing_(listing), options_(options), rolled_(roll_up(listing, options.first_place)) {}

  CudaKernel write() && {
    std::size_t statements = 0;
    for (const Piece& piece : rolled_.pieces) {
      statements += piece.body.statements.size();
      for (const Code& exit : piece.exits) statements += exit.statements.size();
    }
    if (statements > most_statements) return {};
    kernel_.memory_size = rolled_.memory_size;
    find_fixed_constants();
    find_ways();
    fill_tables();
    write_source();
    return std::move(kernel_);
  }

 private:
  using Kind = Statement::Kind;
  /// An exit of a piece, and the piece that it leads to, or -1.
  struct Way {
    int exit;
    int next;

    auto operator<=>(const Way&) const = default;
  };
  static constexpr int varying = -1;

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(kernel_.source), format, std::forward<Arguments>(arguments)...);
    kernel_.source += '\n';
  }

  /// NVRTC checks each `goto` against each variable that has an initialiser, which would take it most of its
  /// time.
  template <class... Arguments>
  void define(std::size_t position, fmt::format_string<Arguments...> value, Arguments&&... arguments) {
    line("Real v{0}; v{0} = {1};", position, fmt::format(value, std::forward<Arguments>(arguments)...));
  }

  [[nodiscard]] int reals_in_packet() const { return packet_bytes / options_.real_bytes; }

  /// Calls `visit(run, its body's integers, its exit's, its constants)` for each run.
  template <class Visit>
  void each_run(const Visit& visit) const {
    const auto take = [](std::span<const int>& from, int count) {
      return std::exchange(from, from.subspan(count)).first(count);
    };
    std::span<const int> integers = rolled_.integers;
    std::span<const int> constants = rolled_.constants;
    for (const PieceRun& run : rolled_.runs) {
      const Piece& piece = rolled_.pieces[run.piece];
      const std::span of_body = take(integers, piece.body.integer_count);
      visit(run, of_body, take(integers, piece.exits[run.exit].integer_count),
            take(constants, piece.body.constant_count));
    }
  }

  /// A constant is fixed if every run of its piece has the very same one, and not just an equal one.
  void find_fixed_constants() {
    fixed_places_.resize(rolled_.pieces.size());
    std::vector<int> run_counts(rolled_.pieces.size());
    each_run([&](PieceRun run, auto /*of_body*/, auto /*of_exit*/, std::span<const int> constants) {
      std::vector<int>& same = fixed_places_[run.piece];
      if (run_counts[run.piece]++ == 0) same.assign(constants.begin(), constants.end());
      for (std::size_t k = 0; k < same.size(); ++k) same[k] = same[k] == constants[k] ? same[k] : varying;
    });
    const std::size_t room = Launch<float>::most_fixed * sizeof(float) / options_.real_bytes;
    std::unordered_map<int, int> places;
    for (std::size_t piece = 0; piece < fixed_places_.size(); ++piece) {
      const bool is_hot = run_counts[piece] > 2 || rolled_.runs.size() == 1;
      for (int& constant : fixed_places_[piece]) {
        if (is_hot && constant != varying && places.size() < room &&
            places.try_emplace(constant, static_cast<int>(places.size())).second)
          kernel_.fixed.push_back(constant);
        constant = is_hot && places.contains(constant) ? places[constant] : varying;
      }
    }
  }

  /// Numbers the ways out of each piece, with the most used first.
  void find_ways() {
    std::vector<std::map<Way, int>> counts(rolled_.pieces.size());
    for (std::size_t k = 0; k < rolled_.runs.size(); ++k) ++counts[rolled_.runs[k].piece][way_of(k)];
    for (std::map<Way, int>& own : counts) {
      std::vector<Way>& ways = ways_.emplace_back();
      for (const auto& [way, count] : own) ways.push_back(way);
      std::ranges::stable_sort(ways, std::greater{}, [&](const Way& way) { return own[way]; });
    }
  }

  [[nodiscard]] Way way_of(std::size_t run) const {
    return {rolled_.runs[run].exit, run + 1 < rolled_.runs.size() ? rolled_.runs[run + 1].piece : -1};
  }

  /// A run's first integer says which way it leaves its piece.
  void fill_tables() {
    std::size_t number = 0;
    each_run([&](PieceRun run, auto of_body, auto of_exit, std::span<const int> constants) {
      const std::vector<Way>& ways = ways_[run.piece];
      kernel_.integers.push_back(static_cast<int>(std::ranges::find(ways, way_of(number++)) - ways.begin()));
      for (const std::span<const int> integers : {of_body, of_exit})
        kernel_.integers.insert(kernel_.integers.end(), integers.begin(), integers.end());
      kernel_.integers.resize(round_up<std::size_t>(kernel_.integers.size(), integers_in_packet));
      for (std::size_t k = 0; k < constants.size(); ++k) {
        if (fixed_places_[run.piece][k] == varying) kernel_.reals.push_back(constants[k]);
      }
      kernel_.reals.resize(round_up<std::size_t>(kernel_.reals.size(), reals_in_packet()));
    });
  }

  /// Returns an integer of the run, whose packet it first loads unless that is in scope.
  std::string integer(int k) {
    const auto [packet, within] = std::div(k + 1, integers_in_packet);
    for (; packets_in_scope_ <= packet; ++packets_in_scope_)
      line("Packet<int> i{0}; i{0} = packet(integers, {0});", packets_in_scope_);
    return fmt::format("i{}.at[{}]", packet, within);
  }

  /// Returns the address that a statement loads or stores.
  std::string memory(const Statement& statement, int first_integer) {
    const int k = first_integer + statement.a;
    if (std::ranges::count(places_in_scope_, k) == 0) {
      line("Real* m{0}; m{0} = &path.memory[{1}];", k, integer(k));
      places_in_scope_.push_back(k);
    }
    return fmt::format("m{} + {}", k, statement.b * warp_size);
  }

  void write_operation(int position, const Statement& statement) {
    const auto [kind, op, a, b, c] = statement;
    if (is_arithmetic(op)) {
      const int count = operand_count(op);
      define(position, "by_value<Op({})>(v{}, v{}, v{})", static_cast<int>(op), a, count > 1 ? b : a,
             count > 2 ? c : a);
    }
    if (op == Op::look_up) define(position, "path.look_up(v{}, {}, {})", a, integer(c), b);
    if (op == Op::spline) define(position, "path.template spline<false>(v{}, v{}, {})", a, b, integer(c));
    if (op == Op::spline_slope) define(position, "path.template spline<true>(v{}, 0, {})", a, integer(c));
    if (op == Op::philox) line("const auto v{} = path.philox({});", position, integer(c));
    if (op == Op::normal) define(position, "gridstride::random::normal_from_tail(v{}[{}])", a, c);
    if (op == Op::draw) define(position, "path.memory[{}]", integer(c));
    if (op == Op::sum) sums_.push_back(statement);
    if (op == Op::record) line("path.record(v{}, {});", a, integer(c));
    if (op == Op::spread) line("path.spread(v{}, v{}, {});", a, b, c);
    if (op == Op::flush) line("path.flush({}, {});", b, integer(c));
  }

  void write_sums() {
    for (std::span rest = sums_; !rest.empty(); rest = rest.subspan(std::bit_floor(rest.size()))) {
      std::string values;
      for (const Statement& sum : rest.first(std::bit_floor(rest.size())))
        values += fmt::format("v{},", sum.a);
      line("path.sums(std::array{{{}}}, integers + {});", values, 1 + rest[0].c);
    }
    sums_.clear();
  }

  void write_body(int number) {
    const Code& body = rolled_.pieces[number].body;
    int reals = 0;
    for (int position = 0; const Statement& statement : body.statements) {
      const auto [kind, op, a, b, c] = statement;
      if (kind == Kind::operation) write_operation(position, statement);
      if (kind == Kind::end_of_sums) write_sums();
      if (kind == Kind::literal) define(position, "Real({:a})", listing_.numbers[a].value);
      if (kind == Kind::from_register) define(position, "r{}", a);
      if (kind == Kind::from_memory) define(position, "load({})", memory(statement, 0));
      if (kind == Kind::to_memory) line("store({}, v{});", memory(statement, 0), c);
      if (kind == Kind::constant && fixed_places_[number][a] != varying) {
        define(position, "launch.fixed[{}]", fixed_places_[number][a]);
      } else if (kind == Kind::constant) {
        const auto [packet, within] = std::div(reals++, reals_in_packet());
        if (within == 0) line("Packet<Real> c{0}; c{0} = packet(reals, {0});", packet);
        define(position, "c{}.at[{}]", packet, within);
      }
      ++position;
    }
    line("reals += {};", round_up(reals, reals_in_packet()));
  }

  /// In a loop, the loads for the next turn were made before the body, so that it hides their latency.
  void write_exit(const Code& body, const Code& exit, bool in_loop) {
    for (auto position = body.statements.size(); const Statement& statement : exit.statements) {
      const auto [kind, op, a, b, c] = statement;
      if (kind == Kind::from_register) define(position, "r{}", a);
      if (kind == Kind::from_memory)
        define(position, "{}",
               in_loop ? fmt::format("next{}", position)
                       : fmt::format("load({})", memory(statement, body.integer_count)));
      if (kind == Kind::to_memory) line("store({}, v{});", memory(statement, body.integer_count), c);
      if (kind == Kind::to_register) line("r{} = v{};", a, c);
      ++position;
    }
    line("integers += {};", round_up(1 + body.integer_count + exit.integer_count, integers_in_packet));
  }

  void write_early_loads(const Code& body, const Code& exit) {
    for (auto position = body.statements.size(); const Statement& statement : exit.statements) {
      if (statement.kind == Kind::from_memory)
        line("Real next{0}; if (way == 0) next{0} = load({1});", position,
             memory(statement, body.integer_count));
      ++position;
    }
  }

  void write_piece(int number) {
    const auto& [body, exits] = rolled_.pieces[number];
    const std::vector<Way>& ways = ways_[number];
    const bool loops = ways[0].next == number;
    line("piece{}: {{", number);
    packets_in_scope_ = 0;
    places_in_scope_.clear();
    line("const int way = {};", integer(-1));
    if (loops) write_early_loads(body, exits[ways[0].exit]);
    write_body(number);
    const int packets = packets_in_scope_;
    const std::size_t places = places_in_scope_.size();
    for (std::size_t k = 0; k < ways.size(); ++k) {
      packets_in_scope_ = packets;
      places_in_scope_.resize(places);
      // The usual way is tested first, since a table of jumps takes longer.
      if (k == 0) line("if ({}) {{", ways.size() > 1 ? "way == 0" : "true");
      if (k == 1) line("switch (way) {{");
      if (k > 0) line("{}: {{", k + 1 < ways.size() ? fmt::format("case {}", k) : "default");
      write_exit(body, exits[ways[k].exit], loops && k == 0);
      line("{};\n}}", ways[k].next < 0 ? "return" : fmt::format("goto piece{}", ways[k].next));
    }
    line("{}", ways.size() > 1 ? "}}" : "}");
  }

  void write_source() {
    line("#include \"finance/script/kernel/warps.cuh\"\nusing namespace gridstride::finance::script;");
    line("using Real = {};", options_.real_bytes == 4 ? "float" : "double");
    line(
        "extern \"C\" __global__ void __launch_bounds__({}) {}(const __grid_constant__ Launch<Real> launch) "
        "{{",
        block_warps * warp_size, kernel_name);
    line("each_tile<{}>(launch, [&](const auto& path) GS_INLINE_LAMBDA {{", options_.shared_sums);
    if (options_.stores_draws) line("path.store_draws();");
    for (int k = 0; k < rolled_.register_count; ++k) line("Real r{} = 0;", k);
    line("const int* integers = launch.integers;\nconst Real* reals = launch.reals;");
    for (int number = 0; number < std::ssize(rolled_.pieces); ++number) write_piece(number);
    line("}});}}");
  }

  const Listing& listing_;
  KernelOptions options_;
  Pieces rolled_;
  /// For each constant of each piece, this is its place in Launch::fixed, or `varying`.
  std::vector<std::vector<int>> fixed_places_;
  std::vector<std::vector<Way>> ways_;
  std::vector<Statement> sums_;
  int packets_in_scope_ = 0;
  std::vector<int> places_in_scope_;
  CudaKernel kernel_;
};

}  // namespace

CudaKernel write_kernel(const Listing& listing, const KernelOptions& options) {
  return KernelWriter(listing, options).write();
}

}  // namespace gridstride::finance::script
