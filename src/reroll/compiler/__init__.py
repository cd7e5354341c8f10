"""From a filter's Python to machine code. docs/architecture.md follows one filter through it.

`vector` and `general` are the two tiers' front ends, and both build the nodes of `ir`. `passes` transform those,
`analysis` derives facts about them, and `backend` emits LLVM text or PTX.
"""
