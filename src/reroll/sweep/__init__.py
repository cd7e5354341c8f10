"""Running one filter over a space of points, compiled and checked. `search` and `crack` are both built on this."""
