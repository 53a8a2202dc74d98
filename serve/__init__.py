"""The Ray Serve application. It installs as `memstream.serve`."""
