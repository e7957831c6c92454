"""Real cTAKES, as the judge of our XMI and as a peer in the benchmarks."""
