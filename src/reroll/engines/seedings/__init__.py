"""The seedings that several engines share. A seeding turns a seed into a core's state."""
