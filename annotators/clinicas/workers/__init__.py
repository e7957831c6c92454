"""The worker processes that runs, the server and the bridge share."""
