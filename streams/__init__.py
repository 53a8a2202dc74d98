"""The Faust worker that writes user memory. It installs as `memstream.streams`."""
