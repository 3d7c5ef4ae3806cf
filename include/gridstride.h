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

/* Statuses, which are the command's too. */
enum {
  GRIDSTRIDE_OK = 0,
  /* No such GPU, no memory, no convergence, a blow-up. */
  GRIDSTRIDE_RUN_ERROR = 1,
  GRIDSTRIDE_INPUT_ERROR = 2
};

const char* gridstride_version(void);
/* Why this thread's last failed call failed, or "". The text lasts until its next one fails. */
const char* gridstride_last_error(void);

/* Contexts */

typedef struct gridstride_context gridstride_context;

/* `device` is "auto" (or NULL), "cpu", "gpu", "gpu:N", or a list such as "gpu:0,1", over which prices, sums
   and flows are spread. With 0 threads there is one a core. */
int gridstride_context_create(const char* device, int threads, gridstride_context** context);
/* Every destroy function takes NULL too. A flow keeps its context alive. */
void gridstride_context_destroy(gridstride_context* context);
/* "cpu", "gpu:N" or a list. */
const char* gridstride_context_device(const gridstride_context* context);
/* A call on arrays in a GPU's memory may return before its work ends. This waits for all of it. */
int gridstride_wait(gridstride_context* context);
/* These order its work after and before that of a cudaStream_t, and the host does not wait. */
int gridstride_run_after(gridstride_context* context, void* stream);
int gridstride_run_before(gridstride_context* context, void* stream);

/* Arrays */

/* The last two are pairs of the first two. */
enum { GRIDSTRIDE_F32 = 1, GRIDSTRIDE_F64 = 2, GRIDSTRIDE_C64 = 3, GRIDSTRIDE_C128 = 4 };
enum { GRIDSTRIDE_MAX_RANK = 15 };

/* The caller's elements, in C order with no gaps. Host memory serves on any context, and a GPU's is used in
 * place. */
typedef struct gridstride_array {
  void* data;
  int32_t element;
  int32_t rank;
  int64_t shape[GRIDSTRIDE_MAX_RANK];
  /* If it is not 0, a CPU context refuses the array instead of reading it. */
  int64_t on_gpu;
} gridstride_array;

/* The true result, rounded once to the precision of the input, which is real. */
int gridstride_sum(gridstride_context* context, const gridstride_array* values, double* sum);
int gridstride_dot(gridstride_context* context, const gridstride_array* x, const gridstride_array* y,
                   double* dot);

/* Over the last `axes` axes, 1 to 3, with NumPy's signs and scaling. The spectrum of n reals has n / 2 + 1
 * elements. */
int gridstride_fft(gridstride_context* context, const gridstride_array* values,
                   const gridstride_array* spectrum, int axes);
int gridstride_inverse_fft(gridstride_context* context, const gridstride_array* spectrum,
                           const gridstride_array* values, int axes);

/* As in SciPy. `y` has n + m - 1, n or |n - m| + 1 elements on each of one or two axes. */
enum { GRIDSTRIDE_FULL = 0, GRIDSTRIDE_SAME = 1, GRIDSTRIDE_VALID = 2 };
int gridstride_convolve(gridstride_context* context, const gridstride_array* x, const gridstride_array* h,
                        const gridstride_array* y, int mode);

enum { GRIDSTRIDE_PERIODIC = 1, GRIDSTRIDE_SPECTRAL = 2 };
/* The derivative of `order` 1 to 4 along `axis`, which counts from the end if it is negative. The error of a
 * stencil falls as the power `accuracy` of the spacing: 2 to 12, and usually 8. `flags` is a sum of the two
 * above. With `coordinates`, one for each point of the axis, `spacing` is their period if they have one, and
 * otherwise 0. */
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

/* Results: what the command prints. Their texts last as long as they do. */

typedef struct gridstride_result gridstride_result;

void gridstride_result_destroy(gridstride_result* result);
const char* gridstride_result_json(const gridstride_result* result);
const char* gridstride_result_table(const gridstride_result* result);
/* One a line, or "". */
const char* gridstride_result_warnings(const gridstride_result* result);
/* `path` leads into the JSON, such as "price", "greeks/spot" or "trades/0/price". `error` may be NULL. It is
 * the standard error, or NaN for a number that has none. */
int gridstride_result_value(const gridstride_result* result, const char* path, double* value, double* error);
/* The length of a list, such as "greeks/forwards". */
int gridstride_result_count(const gridstride_result* result, const char* path, int64_t* count);

/* Jobs. Each is the TOML `file` with the tables of `text` laid over it, and either may be NULL. The text is
 * TOML or JSON. */

int gridstride_price(gridstride_context* context, const char* file, const char* text,
                     gridstride_result** result);

typedef struct gridstride_flow gridstride_flow;

enum { GRIDSTRIDE_VORTICITY = 0, GRIDSTRIDE_U = 1, GRIDSTRIDE_V = 2, GRIDSTRIDE_SCALAR = 3 };

/* A run at time 0, from a job that needs no end. Unless it is NULL, `vorticity` is the job's initial file, as
 * [y, x]. */
int gridstride_flow_create(gridstride_context* context, const char* file, const char* text,
                           const gridstride_array* vorticity, gridstride_flow** flow);
void gridstride_flow_destroy(gridstride_flow* flow);
/* To just that time. */
int gridstride_flow_advance(gridstride_flow* flow, double time);
/* By that many steps, for a job with a [time] step. */
int gridstride_flow_step(gridstride_flow* flow, int64_t steps);
int gridstride_flow_read(gridstride_flow* flow, int field, const gridstride_array* into);
/* "time", "steps", "energy", "enstrophy", budgets and spectra. */
int gridstride_flow_result(gridstride_flow* flow, gridstride_result** result);

#ifdef __cplusplus
}
#endif

#endif
