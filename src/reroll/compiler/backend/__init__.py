"""IR to machine code, through LLVM. One seed goes in each lane of a vector."""
