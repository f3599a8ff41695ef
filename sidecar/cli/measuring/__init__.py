"""What `sidecar bench` and the benchmarks in `bench` time sidecar with. It prints nothing."""
