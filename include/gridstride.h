/* gridstride for C, and for any language that can call it. Link with -lgridstride_c.
 *
 * Within one major version of that library, nothing here changes or goes away. A function that returns int
 * returns a status, and lets no exception out. One that fails sets the handle that it would have made to
 * NULL. A context, with the flows made on it, serves one call at a time. Separate contexts are independent.
 */
#ifndef GRIDSTRIDE_H
#define GRIDSTRIDE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The status codes. The gridstride command uses the same numbers as its exit codes. */
enum {
  GRIDSTRIDE_OK = 0,
  /* The input was valid but the run failed: no such GPU, no memory, no convergence, or a blow-up. */
  GRIDSTRIDE_RUN_ERROR = 1,
  GRIDSTRIDE_INPUT_ERROR = 2
};

const char* gridstride_version(void);
/* Returns the message of this thread's last failed call, or "". It is valid until another call fails. */
const char* gridstride_last_error(void);

/* Contexts */

typedef struct gridstride_context gridstride_context;

/* `device` is "auto" (or NULL), "cpu", "gpu", "gpu:N", or a list such as "gpu:0,1", whose GPUs share the work
 * of prices, sums and flows. If `threads` is 0, there is one thread for each core.
 *
 * "auto" is a usable GPU, or else the CPU. The GPU starts at the first call that needs it. If a short job is
 * priced before then, it and all later short jobs run on the CPU. */
int gridstride_context_create(const char* device, int threads, gridstride_context** context);
/* Every destroy function takes NULL too. A flow keeps its context alive. */
void gridstride_context_destroy(gridstride_context* context);
/* Returns the context's device: "cpu", "gpu:N" or a list of GPUs. For "auto" it starts the GPU. */
const char* gridstride_context_device(const gridstride_context* context);
/* A call on arrays in a GPU's memory may return before its work ends. This waits for all of it. */
int gridstride_wait(gridstride_context* context);
/* These make the context wait for a cudaStream_t, or the stream for the context. The host does not wait. */
int gridstride_run_after(gridstride_context* context, void* stream);
int gridstride_run_before(gridstride_context* context, void* stream);

/* Arrays */

/* The element types. C64 and C128 are complex numbers, stored as pairs of F32 and of F64. */
enum { GRIDSTRIDE_F32 = 1, GRIDSTRIDE_F64 = 2, GRIDSTRIDE_C64 = 3, GRIDSTRIDE_C128 = 4 };
enum { GRIDSTRIDE_MAX_RANK = 15 };

/* An array that the caller owns, contiguous and in C order. Host memory works with any context, and GPU
 * memory is used in place. */
typedef struct gridstride_array {
  void* data;
  int32_t element;
  int32_t rank;
  int64_t shape[GRIDSTRIDE_MAX_RANK];
  /* If it is not 0, a CPU context refuses the array instead of reading it. */
  int64_t on_gpu;
} gridstride_array;

/* These take real arrays, and give the exact result rounded once to the precision of the input. */
int gridstride_sum(gridstride_context* context, const gridstride_array* values, double* sum);
int gridstride_dot(gridstride_context* context, const gridstride_array* x, const gridstride_array* y,
                   double* dot);

/* These transform the last `axes` axes (1 to 3), with NumPy's signs and scaling. The spectrum of n real
 * values has n / 2 + 1 elements. */
int gridstride_fft(gridstride_context* context, const gridstride_array* values,
                   const gridstride_array* spectrum, int axes);
int gridstride_inverse_fft(gridstride_context* context, const gridstride_array* spectrum,
                           const gridstride_array* values, int axes);

/* The modes are SciPy's. `y` has n + m - 1, n or |n - m| + 1 elements on each of up to three axes. */
enum { GRIDSTRIDE_FULL = 0, GRIDSTRIDE_SAME = 1, GRIDSTRIDE_VALID = 2 };
int gridstride_convolve(gridstride_context* context, const gridstride_array* x, const gridstride_array* h,
                        const gridstride_array* y, int mode);

/* What lies beyond the ends of `x`, with the meanings of scipy.ndimage. */
enum {
  GRIDSTRIDE_ZERO = 0,
  GRIDSTRIDE_REFLECT = 1,
  GRIDSTRIDE_NEAREST = 2,
  GRIDSTRIDE_WRAP = 3,
  GRIDSTRIDE_MIRROR = 4
};
/* This is gridstride_convolve() with an edge rule. Unless `axis` is NULL, `h` has one axis, and filters each
 * line of any `x` along that one. */
int gridstride_filter(gridstride_context* context, const gridstride_array* x, const gridstride_array* h,
                      const gridstride_array* y, int mode, int edge, const int* axis);

enum { GRIDSTRIDE_PERIODIC = 1, GRIDSTRIDE_SPECTRAL = 2 };
/* Computes the derivative of `order` 1 to 4 along `axis`, which counts from the end if it is negative. A
 * stencil's error falls as the spacing to the power `accuracy` (2 to 12). 0 means 8, or less near the ends of
 * noisy data. `flags` is a sum of the
 * two flags above. If `coordinates` gives the position of each point of the axis, `spacing` must be their
 * period, or 0 if they have none. */
int gridstride_derivative(gridstride_context* context, const gridstride_array* f,
                          const gridstride_array* result, int axis, double spacing, const double* coordinates,
                          int order, int accuracy, int flags);

/* Solves laplacian(u) = source on up to three axes. `fixed` holds u where that is given, and NaN where it is
 * free. `spacing` and `periodic` have an entry for each axis. Any pointer but the context, `fixed` and `u`
 * may be NULL: for no source, a spacing of 1, sides of zero slope, or no report. A `tolerance` of 0 is 1e-10,
 * or the limit of rounding. */
int gridstride_poisson(gridstride_context* context, const gridstride_array* fixed,
                       const gridstride_array* source, const gridstride_array* u, const double* spacing,
                       const int* periodic, double tolerance, int* iterations, double* residual);

/* A result holds what the gridstride command would print. Its strings are valid until it is destroyed. */

typedef struct gridstride_result gridstride_result;

void gridstride_result_destroy(gridstride_result* result);
const char* gridstride_result_json(const gridstride_result* result);
const char* gridstride_result_table(const gridstride_result* result);
/* Returns the warnings, one on each line, or "" if there are none. */
const char* gridstride_result_warnings(const gridstride_result* result);
/* Returns the saved model of a calibration, as the text of its file, or "" for any other result. */
const char* gridstride_result_model(const gridstride_result* result);
/* Gives the self-contained HTML page of a price, an exposure, a calibration or a curve. */
int gridstride_result_page(gridstride_result* result, const char** page);
/* Reads the text at `path` in the JSON, such as "trades/0/id" or "greeks/curve_quotes/3/label". */
int gridstride_result_text(const gridstride_result* result, const char* path, const char** text);
/* Reads the number at `path` in the JSON, such as "price", "greeks/spot" or "trades/0/price". True is 1.
 * Unless it is NULL, `error` receives the standard error, or NaN for a number that has none. */
int gridstride_result_value(const gridstride_result* result, const char* path, double* value, double* error);
/* Reads the length of the list at `path`, such as "greeks/forwards". */
int gridstride_result_count(const gridstride_result* result, const char* path, int64_t* count);

enum { GRIDSTRIDE_CHARGES = 1, GRIDSTRIDE_CAPACITANCE = 2 };
/* The equation div(c grad u) + lambda u = source. A struct of zeros with `fixed` set is Laplace's equation.
 * The first five members are the arguments of gridstride_poisson(). */
typedef struct gridstride_poisson_problem {
  const gridstride_array* fixed;
  const gridstride_array* source;
  const double* spacing;
  const int* periodic;
  double tolerance;
  /* These are c, lambda, and the outward slopes at each axis's start and end. Each has a value for every node
   * or node of its side, or is one number in an array of rank 0, or is NULL for 1, 0 and 0. */
  const gridstride_array* coefficient;
  const gridstride_array* helmholtz;
  const gridstride_array* slopes[3][2];
  /* If this is not 0, the grid is [z, r] of a body of revolution, and r starts at `inner_radius`. */
  int axisymmetric;
  /* This is 0, or what to report of the electrodes. */
  int report;
  double inner_radius;
  /* Each fixed node's electrode, or NULL for the sets of fixed nodes that touch and have one value. */
  const gridstride_array* electrodes;
} gridstride_poisson_problem;
/* The result has paths such as "iterations", "electrodes/0/charge" and "capacitance/0/1". */
int gridstride_poisson_solve(gridstride_context* context, const gridstride_poisson_problem* problem,
                             const gridstride_array* u, gridstride_result** result);

/* A job is read from the TOML `file`, and the tables in `text`, which is TOML or JSON, override it. Either
 * argument may be NULL. */

int gridstride_price(gridstride_context* context, const char* file, const char* text,
                     gridstride_result** result);
/* The job has netting sets. The result has paths such as "cva" and "netting_sets/0/profile/3/epe". */
int gridstride_exposure(gridstride_context* context, const char* file, const char* text,
                        gridstride_result** result);
/* This is gridstride_price() with no simulation, on the CPU. A trade that has no closed form is refused. */
int gridstride_closed_form(gridstride_context* context, const char* file, const char* text,
                           gridstride_result** result);
/* Fits the job's model to its quotes, and checks the fit on `paths` paths: none for 0, and 65,536 if that is
 * negative. The job needs no trades. The result has paths such as "rms" and "quotes/0/model". */
int gridstride_calibrate(gridstride_context* context, const char* file, const char* text, int64_t paths,
                         gridstride_result** result);
/* Bootstraps the job's [curve], which is all that it needs. The result has paths such as
 * "pillars/0/discount". */
int gridstride_curve(gridstride_context* context, const char* file, const char* text,
                     gridstride_result** result);

/* These give a European option's price by Black's formula, and the volatility that a price implies. `flags`
 * is GRIDSTRIDE_CALL or GRIDSTRIDE_PUT, plus GRIDSTRIDE_NORMAL for Bachelier's formula. `expiry` is in years,
 * and `discount` is a discount factor or a swap's annuity. A price that no volatility gives is an input
 * error. */
enum { GRIDSTRIDE_CALL = 0, GRIDSTRIDE_PUT = 1, GRIDSTRIDE_NORMAL = 2 };
int gridstride_option_price(int flags, double forward, double strike, double expiry, double discount,
                            double volatility, double* price);
int gridstride_implied_volatility(int flags, double forward, double strike, double expiry, double discount,
                                  double price, double* volatility);

typedef struct gridstride_flow gridstride_flow;

enum {
  GRIDSTRIDE_VORTICITY = 0,
  GRIDSTRIDE_U = 1,
  GRIDSTRIDE_V = 2,
  GRIDSTRIDE_SCALAR = 3,
  GRIDSTRIDE_STREAMFUNCTION = 4,
  GRIDSTRIDE_POTENTIAL_VORTICITY = 5
};

/* Creates a flow at time 0. The job need not give an end time. Unless it is NULL, `vorticity` is indexed [y,
 * x] and takes the place of the job's initial file. */
int gridstride_flow_create(gridstride_context* context, const char* file, const char* text,
                           const gridstride_array* vorticity, gridstride_flow** flow);
void gridstride_flow_destroy(gridstride_flow* flow);
/* Advances the flow to exactly `time`. */
int gridstride_flow_advance(gridstride_flow* flow, double time);
/* Advances the flow by `steps` steps. The job must set a step in its [time] table. */
int gridstride_flow_step(gridstride_flow* flow, int64_t steps);
int gridstride_flow_read(gridstride_flow* flow, int field, const gridstride_array* into);
/* Reports the flow's "time", "steps", "energy" and "enstrophy", with its budgets and spectra. */
int gridstride_flow_result(gridstride_flow* flow, gridstride_result** result);

#ifdef __cplusplus
}
#endif

#endif
