/// What Ctrl-C and other signals do to a command.
#pragma once

namespace gridstride::cli {

/// From now on Ctrl-C asks the run to stop. Unless the run then has a result worth keeping, or gets one
/// within half a second, the process ends with status 130; so it does at a second Ctrl-C. No signal that can
/// be caught leaves a draft behind. A limit on file size is an error like a full disk, and no longer a
/// signal.
void handle_signals();

/// Says whether the run has such a result, and will stop by itself when it is asked to.
void set_stops_by_itself(bool stops);
/// Makes SIGTERM a request to stop too, for which the run may take as long as it needs.
void stop_on_terminate();

/// The signal that asked for a stop, or 0.
int stop_requested_by();

}  // namespace gridstride::cli
