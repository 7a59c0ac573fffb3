"""What the tests, the benchmark and the soak run share. None of it uses the package's own client."""
