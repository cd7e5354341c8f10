"""The built-in engines, one file a runtime. Each joins a set of calls, a seeding and a core, or has its own."""
