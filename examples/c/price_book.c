/* Prices a job, and prints the book's price and each trade's. */
#include <gridstride.h>
#include <inttypes.h>
#include <stdio.h>

static int print_price(const gridstride_result* result, const char* path) {
  double value = 0;
  double error = 0;
  const int status = gridstride_result_value(result, path, &value, &error);
  if (status == GRIDSTRIDE_OK) printf("%s %.6g +- %.2g\n", path, value, error);
  return status;
}

int main(int argc, char** argv) {
  gridstride_context* context = NULL;
  gridstride_result* result = NULL;
  int64_t trades = 0;
  int status = gridstride_context_create("auto", 0, &context);
  if (!status)
    status = gridstride_price(context, argc > 1 ? argv[1] : "job.toml", "simulation.paths = 20_000", &result);
  if (!status) status = print_price(result, "price");
  if (!status) status = gridstride_result_count(result, "trades", &trades);
  for (int64_t k = 0; !status && k < trades; ++k) {
    char path[64];
    (void)snprintf(path, sizeof path, "trades/%" PRId64 "/price", k);
    status = print_price(result, path);
  }
  (void)fputs(status ? gridstride_last_error() : gridstride_result_warnings(result), stderr);
  gridstride_result_destroy(result);
  gridstride_context_destroy(context);
  return status;
}
