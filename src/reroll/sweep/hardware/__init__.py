"""Where a sweep runs: on this machine's cores, on a cluster or on a GPU. Each gives its results in order."""
