/// Overlap-save for large filters, in three passes over memory, with the four-step FFT (Bailey, 1990). A
/// segment of 2^20 points is a matrix of 256 rows. The first pass transforms its columns. The second
/// transforms each row, multiplies it by the filter's spectrum and transforms it back. The third transforms
/// the columns back.
#include "grid/convolve_segments.cuh"
#include "runtime/gpu.hpp"

namespace gridstride::grid {
namespace {

constexpr int matrix_rows = four_step_length / fused_length;
/// A batch is as large as this allows. Batches that fit in the cache lose more to their launches than they
/// gain.
constexpr std::int64_t most_matrices = 64;
/// The distance in a segment between the points of a thread that works on columns.
constexpr int column_step = radix * fused_length;

/// The twiddle factor between the passes, for a column and a row's frequency, is the product of one for each
/// base-16 digit of that frequency.
template <class Real>
struct MatrixTwiddles {
  std::array<std::array<std::array<Point<Real>, fused_length>, radix>, 2> by_digit;
};

template <class Real>
__global__ void matrix_twiddle_kernel(MatrixTwiddles<Real>* twiddles) {
  const unsigned column = (blockIdx.x * blockDim.x) + threadIdx.x;
  twiddles->by_digit[blockIdx.z][blockIdx.y][column] =
      root_of_unity<Real>(column * blockIdx.y * (blockIdx.z == 0 ? 1 : radix), four_step_length);
}

/// An array, seen as the strips' long signals.
template <class T>
struct StripView {
  T* values;
  std::int64_t rows;
  std::int64_t columns;
  /// The row and column at which the first strip starts, which may lie outside the array.
  std::int64_t first_row;
  std::int64_t first_column;
  /// The columns at the start of each strip's rows, and the points at the start of each segment, to pass
  /// over.
  std::int64_t skipped_columns;
  std::int64_t skipped_points;
};

template <class Real>
struct FourStep {
  Strips strips;
  /// The number of the batch's first segment.
  std::int64_t first;
  Point<Real>* matrices;
  const Tables<Real>* tables;
  const MatrixTwiddles<Real>* twiddles;

  __device__ static int column() { return static_cast<int>((blockIdx.x * radix) + (threadIdx.x % radix)); }
  __device__ static int first_point() {
    return static_cast<int>(threadIdx.x / radix * fused_length) + column();
  }
  [[nodiscard]] __device__ Point<Real>* own_points() const {
    return matrices + (blockIdx.y * four_step_length) + first_point();
  }

  /// Calls body(part of the thread's point, element) for each of its points that the array holds.
  template <class T, class Body>
  __device__ __forceinline__ void for_each_element(const StripView<T>& array, Points<Real>& z,
                                                   const Body& body) const {
    constexpr int parts = sizeof(T) == sizeof(Real) ? 2 : 1;
    const std::int64_t pitch = strips.pitch();
    GS_UNROLL
    for (int part = 0; part < parts; ++part) {
      const std::int64_t segment = first + (blockIdx.y * parts) + part;
      if (segment >= strips.segments) continue;
      const std::int64_t strip_start =
          array.first_column + (segment / strips.segments_a_strip * strips.width);
      const std::int64_t place =
          (segment % strips.segments_a_strip * (four_step_length - strips.overlap)) + first_point();
      std::int64_t row = array.first_row + (place / pitch);
      std::int64_t column = place % pitch;
      GS_UNROLL
      for (int k = 0; k < radix; ++k) {
        if (first_point() + (k * column_step) >= array.skipped_points && column >= array.skipped_columns &&
            static_cast<std::uint64_t>(row) < array.rows &&
            static_cast<std::uint64_t>(strip_start + column) < array.columns)
          body(part_of<std::remove_const_t<T>>(z[k], part),
               array.values[(row * array.columns) + strip_start + column]);
        column += columns_a_step;
        row += rows_a_step + (column >= pitch ? 1 : 0);
        column -= column >= pitch ? pitch : 0;
      }
    }
  }

  __device__ __forceinline__ void between_stages(Points<Real>& z) const {
    GS_UNROLL
    for (int k = 1; k < radix; ++k)
      z[k] = z[k] * load_constant<Real>(&tables->inner_twiddles[k][threadIdx.x / radix]);
  }
  __device__ __forceinline__ void between_passes(Points<Real>& z) const {
    const Complex<Real> low = load_constant<Real>(&twiddles->by_digit[0][threadIdx.x / radix][column()]);
    GS_UNROLL
    for (int k = 0; k < radix; ++k)
      z[k] = z[k] * (k == 0 ? low : low * load_constant<Real>(&twiddles->by_digit[1][k][column()]));
  }

  std::int64_t rows_a_step = column_step / strips.pitch();
  std::int64_t columns_a_step = column_step % strips.pitch();
};

/// A block takes 16 columns.
template <class T, class Real>
__global__ void __launch_bounds__(fused_threads, resident_segments<Real>)
    columns_forward_kernel(const __grid_constant__ FourStep<Real> job,
                           const __grid_constant__ StripView<const T> from) {
  Segment<Real> segment{{}, *job.tables};
  job.for_each_element(from, segment.z, [](T& point, const T& element) { point = element; });
  transform(segment.z);
  job.between_stages(segment.z);
  segment.template exchange<true>(segment.outer(), segment.middle());
  transform(segment.z);
  job.between_passes(segment.z);
  GS_UNROLL
  for (int k = 0; k < radix; ++k) job.own_points()[k * column_step] = {segment.z[k]};
}

/// Without a `spectrum`, the matrix is the filter's, and it is left as that spectrum.
template <class Real>
__global__ void __launch_bounds__(fused_threads, resident_segments<Real>)
    filter_rows_kernel(Point<Real>* matrices, const Point<Real>* __restrict__ spectrum,
                       const Tables<Real>* __restrict__ tables) {
  const unsigned first = (blockIdx.y * fused_length) + threadIdx.x;
  Point<Real>* const own = matrices + (blockIdx.x * four_step_length) + first;
  Segment<Real> segment{{}, *tables};
  GS_UNROLL
  for (int k = 0; k < radix; ++k) segment.z[k] = load<Real>(own + (k * fused_threads));
  segment.forward();
  if (spectrum == nullptr) {
    for (Complex<Real>& point : segment.z) point = point * (Real{1} / four_step_length);
  } else {
    GS_UNROLL
    for (int k = 0; k < radix; ++k)
      segment.z[k] = segment.z[k] * load_constant<Real>(spectrum + first + (k * fused_threads));
    segment.inverse();
  }
  GS_UNROLL
  for (int k = 0; k < radix; ++k) own[k * fused_threads] = {segment.z[k]};
}

template <class T, class Real>
__global__ void __launch_bounds__(fused_threads, resident_segments<Real>)
    columns_back_kernel(const __grid_constant__ FourStep<Real> job, const __grid_constant__ StripView<T> to,
                        int* spoiled) {
  Segment<Real> segment{{}, *job.tables};
  GS_UNROLL
  for (int k = 0; k < radix; ++k)
    segment.z[k] = conjugate(load_constant<Real>(job.own_points() + (k * column_step)));
  job.between_passes(segment.z);
  transform(segment.z);
  segment.template exchange<true>(segment.middle(), segment.outer());
  job.between_stages(segment.z);
  transform(segment.z);
  bool finite = true;
  for (Complex<Real>& point : segment.z) {
    point = conjugate(point);
    finite = finite && is_finite(point);
  }
  job.for_each_element(to, segment.z, [](const T& point, T& element) { element = point; });
  if (!finite) *spoiled = 1;
}

template <class T, class Real>
bool run_four_steps(runtime::Gpu& gpu, const Convolution& image) {
  constexpr int parts = std::is_same_v<T, Real> ? 2 : 1;
  const Strips strips = strips_for(image);
  const auto count = divide_up<std::int64_t>(strips.segments, parts);
  const auto room =
      static_cast<std::int64_t>(gpu.limits().scratch_bytes / (sizeof(Point<Real>) * four_step_length));
  const std::int64_t batch =
      divide_up(count, divide_up(count, std::clamp<std::int64_t>(room, 1, most_matrices)));
  runtime::Scratch scratch(gpu);
  auto* const tables = scratch.take<Tables<Real>>(1);
  auto* const twiddles = scratch.take<MatrixTwiddles<Real>>(1);
  auto* const spectrum = scratch.take<Point<Real>>(four_step_length);
  auto* const matrices = scratch.take<Point<Real>>(batch * four_step_length);
  int* const spoiled = scratch.zeros<int>(1);
  gpu.launch("making twiddles", twiddle_kernel<Real>, {radix, fused_threads}, tables);
  gpu.launch("making twiddles", matrix_twiddle_kernel<Real>, {{radix, radix, 2}, fused_threads}, twiddles);

  const std::size_t bytes = fused_shared_bytes(image.element);
  const auto forward = [&](const FourStep<Real>& job, unsigned own, const StripView<const T>& from,
                           const Point<Real>* filter) {
    gpu.launch("transforming columns", columns_forward_kernel<T, Real>,
               {{fused_length / radix, own}, fused_threads, bytes}, job, from);
    gpu.launch("filtering rows", filter_rows_kernel<Real>, {{own, matrix_rows}, fused_threads, bytes},
               job.matrices, filter, tables);
  };
  Strips lone = strips;
  lone.segments = 1;
  forward({lone, 0, spectrum, tables, twiddles}, 1,
          {static_cast<const T*>(image.h), image.h_size[1], image.h_size[2], 0, 0, 0, 0}, nullptr);
  const std::int64_t top = 1 - image.h_size[1];
  const StripView<const T> x{static_cast<const T*>(image.x),
                             image.x_size[1],
                             image.x_size[2],
                             image.origin[1] + top,
                             image.origin[2] - strips.lead,
                             0,
                             0};
  const StripView<T> y{static_cast<T*>(image.y),
                       image.y_size[1],
                       image.y_size[2],
                       top,
                       -strips.lead,
                       strips.lead,
                       strips.overlap};
  for (std::int64_t first = 0; first < count; first += batch) {
    const auto own = static_cast<unsigned>(std::min(batch, count - first));
    const FourStep<Real> job{strips, first * parts, matrices, tables, twiddles};
    forward(job, own, x, spectrum);
    gpu.launch("transforming columns back", columns_back_kernel<T, Real>,
               {{fused_length / radix, own}, fused_threads, bytes}, job, y, spoiled);
  }
  return gpu.download(spoiled) == 0;
}

}  // namespace

bool convolve_in_four_steps_on_gpu(runtime::Gpu& gpu, const Convolution& image) {
  bool finite = false;
  with_real_or_complex(image.element,
                       [&]<class T, class Real>() { finite = run_four_steps<T, Real>(gpu, image); });
  return finite;
}

}  // namespace gridstride::grid
